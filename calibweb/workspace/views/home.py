"""The home page, a project's overview, and search."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from calibweb.datasets.trail import concealed
from calibweb.jobs.models import Job
from calibweb.projects.access import Can, allowed, projects_where
from calibweb.projects.models import Notification, Project
from calibweb.projects.pages import Request, find_known_project, only_operates
from calibweb.projects.services.places import labs_open_to
from calibweb.workspace import overview
from calibweb.workspace.search import MOST_OF_A_KIND, search
from calibweb.workspace.trail import Trail
from calibweb.workspace.waiting import waiting_for


def home(request: Request) -> HttpResponse:
    user = request.user
    unread = Notification.objects.visible_to(user).filter(read_at=None)
    projects = Project.objects.visible_to(user).filter(archived=False)
    operated = projects_where(user, Can.PREDICT).exclude(pk__in=projects).select_related("lab")
    if only_operates(user):
        return render(request, "workspace/operator_home.html", {"operated": operated})
    context = {
        "operated": operated,
        "tasks": waiting_for(user),
        "cards": overview.with_counts(projects).select_related("lab"),
        "recent": overview.recent_work(user),
        "unread": unread.select_related("project")[:8],
        "jobs": Job.objects.visible_to(user).filter(user=user).unfinished().defer("params")[:8],
        "may_create": labs_open_to(user).exists(),
    }
    return render(request, "workspace/home.html", context)


def project_overview(request: Request, pk: int) -> HttpResponse:
    project = find_known_project(request, pk)
    if not allowed(request.user, project, Can.READ):
        return redirect("routine:measure", pk)
    context = {
        "tasks": waiting_for(request.user, only_in=project),
        "events": list(concealed(Trail.of(request.user, project).events[:8])),
        "members": project.memberships.filter(user__is_active=True).select_related("user"),
        **overview.latest(project),
    }
    return render(request, "workspace/project.html", context)


def search_page(request: Request) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    context = {"query": query, "hits": search(request.user, query), "most": MOST_OF_A_KIND}
    return render(request, "workspace/search.html", context)
