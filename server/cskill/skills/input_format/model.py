"""The fields and samples of an Input Format. Offsets count from the start of the descriptor."""

from typing import Literal, NamedTuple

from cskill.base.json_keys import Keys

FieldType = Literal["string", "number", "boolean", "object"]


class Written(NamedTuple):
    text: str
    offset: int


class Field(NamedTuple):
    keys: Keys
    places: tuple[int, ...]
    """Each place where its name stands for it. The first describes it."""
    description: str = ""
    """What follows the name there."""
    type: FieldType | None = None
    """For a list, that of its items."""
    is_list: bool = False
    is_required: bool | None = None
    """False also where only some prompts need it."""
    values: tuple[Written, ...] = ()
    """All that it may be, if the text lists them."""
    samples: tuple[object, ...] = ()
    """Values that the text gives it as an example or as its default."""
    is_ignored: bool = False
    is_keyed: bool = False
    """In a prompt that is not JSON, it is written after its name, as in `limit: 5`."""
    is_certain: bool = True
    """Otherwise it may be mere data in a sample, or belong to another object than `keys` says."""

    def __hash__(self) -> int:
        return hash(self.keys)  # A sample may be a list.

    @property
    def name(self) -> str:
        return self.keys[-1]


class Sample(NamedTuple):
    """A whole prompt."""

    text: str
    offset: int
    is_json: bool
    is_complete: bool
    """It has no gap, such as `...` or `<name>`, for the reader to fill."""


class InputFormat(NamedTuple):
    fields: tuple[Field, ...] = ()
    samples: tuple[Sample, ...] = ()
    json_offer: Written | None = None
    """The words that say that the prompt, or one of its fields, may be JSON."""
    is_json: bool = False
    """The whole prompt may be a JSON object. Otherwise its fields are parts of a text."""

    def field(self, keys: Keys) -> Field | None:
        return next((field for field in self.fields if field.keys == keys), None)

    def members(self, keys: Keys = ()) -> list[Field]:
        """The fields of the prompt, or those of one of its objects."""
        return [field for field in self.fields if field.keys[:-1] == keys]
