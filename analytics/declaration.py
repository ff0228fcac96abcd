"""Parameters are declared once; forms, the API schema and the reference page follow from them."""

from pkgutil import resolve_name
from typing import Annotated, Any, Union

from pydantic import BaseModel, ConfigDict, Field

# The format tells a form to offer the data set's columns.
ColumnName = Annotated[str, Field(min_length=1, json_schema_extra={"format": "column"})]


class Declaration(BaseModel):
    """A subclass names itself with `model_config = {"title": ...}`; its docstring is its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def label(cls) -> str:
        return cls.model_config.get("title") or cls.__name__

    def summary(self) -> str:
        """Its name in a list, with what tells it from others of its kind."""
        return self.label()


def listed(package: str, *names: str) -> list[Any]:
    """The package's classes with these names, as "module:Class", in the order for menus."""
    return [resolve_name(f"{package}.{name}") for name in names]


def one_of(declarations: list[Any]) -> Any:
    """The type that accepts any of these declarations, told apart by their `kind`."""
    return Annotated[Union[*declarations], Field(discriminator="kind")]
