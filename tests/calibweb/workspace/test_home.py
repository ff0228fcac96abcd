from calibweb.datasets.models import Share, Upload
from calibweb.registry.services.use import put_in_use
from calibweb.workspace.search import search
from calibweb.workspace.waiting import waiting_for
from tests.fixtures.registry import approve


def titles(user, query):
    return [(hit.kind, hit.title, hit.place) for hit in search(user, query)]


def test_search_needs_every_word_and_takes_wildcards_as_text(viewer, calibration, project):
    line = calibration.line
    line.name = "Fat by NIR, öl"
    line.save()
    assert titles(viewer, "nir FAT ÖL") == [("Calibration", "Fat by NIR, öl, trial 1", "Meat")]
    assert titles(viewer, "meat") == [("Project", "Meat", "")]
    for query in ("fat raman", "%", "f_t", "(ö", "ö.*", " ", "\0"):
        assert titles(viewer, query) == []


def test_search_finds_a_shared_version_and_not_its_project(
    outsider, analyst, version, other_project
):
    name = version.dataset.name
    assert titles(outsider, name) == []
    Share.objects.create(
        project=version.project, to_project=other_project, version=version, created_by=analyst
    )
    assert titles(outsider, name) == [
        ("Shared data set", str(version), f"Shared with {other_project}")
    ]
    assert titles(outsider, "Meat") == []


def test_a_version_waits_for_one_person_after_another(analyst, reviewer, viewer, submitted):
    def kinds():
        return [[task.kind for task in waiting_for(one)] for one in (analyst, reviewer, viewer)]

    assert kinds() == [[], ["review"], []]
    approved = approve(reviewer, submitted)
    assert kinds() == [["approved"], [], []]
    put_in_use(analyst, approved)
    assert kinds() == [[], [], []]


def test_an_alarm_comes_first_and_its_samples_are_found(signed_in, analyst, viewer, alarm):
    assert waiting_for(analyst)[0].url == alarm.get_absolute_url()
    assert waiting_for(viewer) == []
    assert "1 open alarm" in signed_in(viewer).get("/").text
    assert [hit.kind for hit in search(viewer, "d17")] == ["Routine result"]


def test_a_project_shows_its_own_tasks_however_many_wait_elsewhere(
    analyst, project, signed_in, monkeypatch
):
    monkeypatch.setattr("calibweb.workspace.waiting.MOST_OF_A_KIND", 1)
    other = project.lab.projects.create(name="Other")
    other.memberships.create(user=analyst, role="analyst")
    for place in (project, other):
        Upload.objects.create(project=place, name=place.name, files=[], created_by=analyst)
    assert [task.project for task in waiting_for(analyst)] == [other]
    page = signed_in(analyst).get(project.get_absolute_url()).text
    assert f"Finish importing {project.name}" in page
    assert "Finish importing Other" not in page
