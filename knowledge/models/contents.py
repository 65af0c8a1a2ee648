"""The pictures and typed tables of an extraction."""

from django.db import models
from pydantic import TypeAdapter

from knowledge.models.index import Extraction
from knowledge.text import tables

_TABLE = TypeAdapter(tables.Table)


class Picture(models.Model):
    """A picture that the file holds, at the size of a screen. Blocks name it as `cid:` and its checksum."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="pictures", db_index=False)
    sha256 = models.CharField(max_length=64)
    media_type = models.CharField(max_length=20)
    width = models.PositiveIntegerField()  # Zero for a drawing, which has no pixels.
    height = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["extraction", "sha256"], name="picture_is_unique")]

    def __str__(self) -> str:
        return f"Picture {self.pk}"


class Table(models.Model):
    """A table of the text from `start` to `end`, as typed cells."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="tables")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    content = models.JSONField()  # In the shape of `knowledge.text.tables.Table`.

    class Meta:
        ordering = ["extraction_id", "start"]

    def __str__(self) -> str:
        return f"Table {self.pk}"

    @classmethod
    def of(cls, extraction: Extraction, table: tables.Table) -> "Table":
        content = _TABLE.dump_python(table, mode="json")
        return cls(extraction=extraction, start=table.start, end=table.end, content=content)

    def typed(self) -> tables.Table:
        return _TABLE.validate_python(self.content)
