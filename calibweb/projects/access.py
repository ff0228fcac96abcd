"""Who may do what in a project. Reading is decided by `visible_to`."""

from enum import Enum

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404

from calibweb.accounts.models import User
from calibweb.projects.models import READERS, Lab, LabMembership, LabRole, Project, Role, Scope
from calibweb.projects.roles import held_in, project_ids


class Can(Enum):
    """Each right: what it allows, the roles that hold it, and the token scopes that carry it."""

    READ = "read data and models", READERS, tuple(Scope)
    BUILD = "change data or models", (Role.OWNER, Role.ANALYST), (Scope.WRITE,)
    PREDICT = (
        "record predictions",
        (Role.OWNER, Role.ANALYST, Role.OPERATOR),
        (Scope.WRITE, Scope.PREDICT),
    )
    COMMENT = "comment", (Role.OWNER, Role.ANALYST, Role.REVIEWER, LabRole.MANAGER), (Scope.WRITE,)
    REVIEW = "review models", (Role.OWNER, Role.REVIEWER), (Scope.WRITE,)
    RELEASE = (
        "change which model is in use",
        (Role.OWNER, Role.ANALYST, Role.REVIEWER),
        (Scope.WRITE,),
    )
    VOID = "void results", (Role.OWNER, Role.ANALYST, Role.REVIEWER), (Scope.WRITE,)
    SIGN = "sign", (Role.OWNER, Role.REVIEWER), ()
    AUDIT = "review the audit trail", (Role.OWNER, Role.REVIEWER, LabRole.MANAGER), ()
    MANAGE = "manage people and settings", (Role.OWNER, LabRole.ADMINISTRATOR), ()

    def __init__(self, deed: str, roles: tuple[str, ...], scopes: tuple[str, ...]) -> None:
        self.deed = deed
        self.roles = roles
        self.scopes = scopes


KEPT_WHEN_ARCHIVED = {Can.READ, Can.AUDIT, Can.MANAGE}


def require_reader(user: User, project: Project) -> None:
    require(user, project, Can.READ)


def require_member(user: User, project: Project) -> set[str]:
    """Refuse anyone who does not know of the project. Gives the roles of one who does."""
    roles = roles_in(user, project)
    if roles <= {LabRole.MEMBER}:
        raise Http404
    return roles


def require(user: User, project: Project, right: Can) -> None:
    """Refuse unless the user, and the token that they act through, hold this right."""
    if require_member(user, project).isdisjoint(right.roles):
        raise PermissionDenied(
            f"You cannot {right.deed} in this project. That needs the role "
            f"{' or '.join(right.roles)}: ask one of its owners."
        )
    if project.archived and right not in KEPT_WHEN_ARCHIVED:
        raise PermissionDenied(
            f"This project is archived, so nobody can {right.deed} in it. An owner can restore it."
        )
    if not right.scopes:
        require_person(user, right.deed)
    elif not _token_carries(user, right):
        raise PermissionDenied(
            f"This token has the scope “{user.token.scope}”, so it cannot {right.deed}. "
            f"Create one with the scope “{right.scopes[-1]}”."
        )


def require_validator(user: User, project: Project) -> None:
    """Those who build a model and those who review it may both put it to the test."""
    if not allowed(user, project, Can.REVIEW):
        require(user, project, Can.BUILD)


def require_person(user: User, deed: str) -> None:
    if user.token:
        raise PermissionDenied(f"A token cannot {deed}. Sign in to do this.")


def require_in_lab(user: User, lab: Lab, deed: str, *roles: LabRole) -> None:
    require_person(user, deed)
    role = role_in_lab(user, lab)
    if not (user.is_active and Lab.objects.visible_to(user).filter(pk=lab.pk).exists()):
        raise Http404
    if role not in roles:
        raise PermissionDenied(
            f"You cannot {deed} in this lab. That needs the role {' or '.join(roles)}."
        )


def allowed(user: User, project: Project, right: Can) -> bool:
    return right in rights_in(user, project)


def rights_in(user: User, project: Project) -> set[Can]:
    roles = roles_in(user, project)
    rights = KEPT_WHEN_ARCHIVED if project.archived else set(Can)
    return {right for right in rights if roles & set(right.roles) and _token_carries(user, right)}


def roles_in(user: User, project: Project) -> set[str]:
    """The user's role in the project and their role in its lab."""
    return held_in(user, project.pk) if user.is_active else set()


def role_in_lab(user: User, lab: Lab) -> str | None:
    return lab.memberships.filter(user=user).values_list("role", flat=True).first()


def projects_where(user: User, right: Can) -> QuerySet[Project]:
    """The projects in which the user holds a right, without archived ones."""
    projects = Project.objects.filter(pk__in=project_ids(user, right.roles), archived=False)
    return projects if _token_carries(user, right) else projects.none()


def people_who(project: Project, *rights: Can) -> QuerySet[User]:
    """The people who hold any of these rights in a project."""
    roles = {role for right in rights for role in right.roles}
    members = project.memberships.filter(role__in=roles).values("user")
    overseers = LabMembership.objects.filter(lab=project.lab_id, role__in=roles).values("user")
    return User.objects.filter(Q(pk__in=members) | Q(pk__in=overseers), is_active=True)


def _token_carries(user: User, right: Can) -> bool:
    return not user.token or user.token.scope in right.scopes
