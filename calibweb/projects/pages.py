"""What the pages of every app share: finding objects, paging, and the sidebar."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.functional import SimpleLazyObject

from calibweb.accounts.models import User
from calibweb.projects.access import rights_in
from calibweb.projects.models import Lab, Notification, Project, ProjectOwned, Role

Row = TypeVar("Row", bound=Model)


class Request(HttpRequest):
    """A request from someone who is signed in, as all are unless a view says otherwise."""

    user: User
    project: Project


def find(request: Request, source: type[Row] | QuerySet[Row], pk: int) -> Row:
    """The object, or a 404 if the user may not see it. The page opens in the object's project."""
    rows: Any = source if isinstance(source, QuerySet) else source._default_manager
    if issubclass(rows.model, ProjectOwned | Project):
        rows = rows.select_related("lab" if rows.model is Project else "project__lab")
    found: Row = get_object_or_404(rows.visible_to(request.user), pk=pk)
    if isinstance(found, Lab):
        timezone.activate(found.zone)
    elif project := found if isinstance(found, Project) else getattr(found, "project", None):
        open_in(request, project)
    return found


def find_known_project(request: Request, pk: int) -> Project:
    """As `find`, for the few pages of a project that its operators may open too."""
    project = get_object_or_404(Project.objects.known_to(request.user).select_related("lab"), pk=pk)
    open_in(request, project)
    return project


def open_in(request: Request, project: Project) -> None:
    """The page gets this project's sidebar, and its lab's time zone."""
    request.project = project
    timezone.activate(project.lab.zone)


def page_of(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], size: int = 50) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def only_operates(user: User) -> bool:
    operates = user.memberships.filter(role=Role.OPERATOR).exists()
    return operates and not Lab.objects.visible_to(user).exists()


def context(request: Request) -> dict[str, Any]:
    """Give templates `projects`, `unread_count` and, after `find`, `project` and `can.build`."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    known = Project.objects.known_to(user).order_by("lab__name", "name")
    unread = Notification.objects.visible_to(user).filter(read_at=None)
    values: dict[str, Any] = {
        "projects": SimpleLazyObject(lambda: [one for one in known if not one.archived]),
        "unread_count": SimpleLazyObject(unread.count),
        "only_operates": SimpleLazyObject(lambda: only_operates(user)),
    }
    # A shared object is visible though its project is not, and that name must not show.
    if (project := getattr(request, "project", None)) and project in known:
        rights = SimpleLazyObject(lambda: {r.name.lower(): True for r in rights_in(user, project)})
        is_operator = SimpleLazyObject(lambda: "read" not in rights and only_operates(user))
        values |= {"project": project, "can": rights, "only_operates": is_operator}
    return values
