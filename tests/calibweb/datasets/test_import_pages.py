import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from calibweb.datasets import contents
from calibweb.datasets.models import DataSet, Upload

SCAN = b"1000 1\n1002 2\n1004 3\n1006 4\n"


@pytest.fixture
def act(signed_in, analyst, run_jobs):
    """act(path, **form) posts a form, lets the worker run, and gives the upload's page."""
    browser = signed_in(analyst)

    def page_after(path, **form):
        upload = Upload.objects.first()
        browser.post(path if path.startswith("/") else upload.get_absolute_url() + path, form)
        run_jobs()
        upload = Upload.objects.first()
        return upload and browser.get(upload.get_absolute_url())

    return page_after


def files(contents_by_name):
    return [SimpleUploadedFile(name, content) for name, content in contents_by_name.items()]


def test_a_dropped_folder_keeps_its_paths_and_loses_its_clutter(act, project, analyst):
    paths = ["Wheat/10/1.txt", "Wheat/9/1.txt", "Wheat/.DS_Store"]
    dropped = files(dict.fromkeys(paths, SCAN))
    act(f"/projects/{project.pk}/data/import/", files=dropped, paths="|".join(paths))
    assert Upload.objects.get().name == "Wheat"
    act("choose/?choice=id_pattern", id_pattern="{month}/{sample}")
    act("import/", name="Wheat")
    version = DataSet.objects.get().latest
    assert list(contents.table_for_showing(project, version)["month"]) == [9, 10]
    assert contents.origin_of(analyst, version, 1).name == paths[0]


def test_a_choice_that_causes_an_error_can_be_taken_back(act, project):
    dropped = files({"A.txt": SCAN, "lims.csv": b"id,fat\nA,1\n"})
    act(f"/projects/{project.pk}/data/import/", files=dropped)
    page = act("choose/?choice=matches&choice=A", value="Z")
    assert "no id" in page.context["found"]["error"]
    [(words, url)] = page.context["chosen"]
    assert words == "Matches: A"
    assert act(url).context["found"]["ready"]


def test_one_file_is_read_in_its_own_way_and_more_can_be_added(act, project):
    act(f"/projects/{project.pk}/data/import/", files=files({"A.txt": SCAN, "B.txt": SCAN}))
    act("choose-for-file/?file=B.txt", skip="on")
    found = act("files/", files=files({"lims.csv": b"id,fat\nA,1\n"})).context["found"]
    assert [one["status"] for one in found["files"]] == ["read", "skipped", "read"]
    assert found["understood"]["head"]["fat"] == ["1"]
    assert act("discard/") is None
