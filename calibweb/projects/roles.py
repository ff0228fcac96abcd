"""Which roles a person holds in which projects. A role in a lab counts in each of its projects.

This is SQL because nearly every query includes it, and Django takes several times longer to
build it than the database to answer it.
"""

from collections.abc import Collection

from django.db import connection
from django.db.models.expressions import RawSQL

from calibweb.accounts.models import User

HELD = """
    SELECT project_id AS project, role FROM projects_membership WHERE user_id = %s
    UNION ALL
    SELECT project.id, post.role FROM projects_labmembership AS post
    JOIN projects_project AS project ON project.lab_id = post.lab_id WHERE post.user_id = %s
"""


def project_ids(user: User, roles: Collection[str]) -> RawSQL:
    """The projects in which the user holds any of these roles. A token reaches only its own."""
    sql = f"SELECT project FROM ({HELD}) AS held WHERE role IN ({', '.join(['%s'] * len(roles))})"
    params = [user.pk, user.pk, *map(str, roles)]
    if user.token:
        return RawSQL(f"{sql} AND project = %s", [*params, user.token.project_id])
    return RawSQL(sql, params)


def held_in(user: User, project_id: int) -> set[str]:
    if user.token and user.token.project_id != project_id:
        return set()
    with connection.cursor() as cursor:
        sql = f"SELECT role FROM ({HELD}) AS held WHERE project = %s"
        cursor.execute(sql, [user.pk, user.pk, project_id])
        return {role for (role,) in cursor.fetchall()}
