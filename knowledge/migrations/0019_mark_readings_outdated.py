"""Tells given dates from days of upload, and has the worker read every stored version again."""

from django.conf import settings
from django.db import migrations

# A date counts as given unless it is the day on which the version, or an archive that held it, was uploaded.
DATES = """
UPDATE knowledge_documentversion AS version
SET serves_from = effective_date,
    date_source = CASE WHEN EXISTS (
        SELECT FROM knowledge_documentversion AS upload
        WHERE upload.document_id IN (version.document_id, document.archive_id)
          AND (upload.id = version.id OR upload.document_id = document.archive_id)
          AND (upload.created_at AT TIME ZONE %s)::date = version.effective_date
    ) THEN 'upload' ELSE 'given' END
FROM knowledge_document AS document WHERE document.id = version.document_id
"""

# A file that failed may be of a format that is read now. An archive's files are versions of their own.
READINGS = """
UPDATE knowledge_extraction AS extraction SET is_outdated = true
FROM knowledge_documentversion AS version JOIN knowledge_document AS document ON document.id = version.document_id
WHERE version.id = extraction.version_id AND extraction.media_type <> 'application/zip' AND (
    extraction.status = 'ready'
    OR (extraction.status = 'failed' AND extraction.id = document.newest_extraction_id AND document.path !~* '[.]zip$')
)
"""

# Names that an archive stored in a DOS code page were garbled. Unless their documents are renamed now, while the bytes
# still match, a changed file would come as a new document, without the decisions about the old one.
ARCHIVES = """
UPDATE knowledge_extraction AS extraction SET is_outdated = true FROM knowledge_document AS archive
WHERE extraction.id = archive.newest_extraction_id AND extraction.status = 'ready' AND EXISTS (
    SELECT FROM knowledge_document WHERE archive_id = archive.id AND origin_path ~ '[^[:ascii:]]'
)
"""


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0018_readings")]

    operations = [
        migrations.RunSQL(
            [(DATES, [settings.TIME_ZONE]), READINGS, ARCHIVES, "DELETE FROM knowledge_checkpoint"],
            migrations.RunSQL.noop,
        )
    ]
