"""Citations are offsets into stored text, so the database itself refuses to let that text change."""

from django.db import migrations

FORWARDS = """
CREATE FUNCTION knowledge_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = 'The content of ' || TG_TABLE_NAME || ' is immutable.';
END $$;

CREATE TRIGGER immutable_content BEFORE UPDATE ON knowledge_documentversion FOR EACH ROW
WHEN ((OLD.document_id, OLD.number, OLD.sha256, OLD.size)
      IS DISTINCT FROM (NEW.document_id, NEW.number, NEW.sha256, NEW.size))
EXECUTE FUNCTION knowledge_refuse_change();

CREATE TRIGGER immutable_content BEFORE UPDATE ON knowledge_extraction FOR EACH ROW
WHEN (OLD.status = 'ready'
      AND (OLD.version_id, OLD.status, OLD.text) IS DISTINCT FROM (NEW.version_id, NEW.status, NEW.text))
EXECUTE FUNCTION knowledge_refuse_change();

CREATE TRIGGER immutable_content BEFORE UPDATE ON knowledge_chunk FOR EACH ROW
WHEN ((OLD.extraction_id, OLD.start, OLD."end", OLD.text)
      IS DISTINCT FROM (NEW.extraction_id, NEW.start, NEW."end", NEW.text))
EXECUTE FUNCTION knowledge_refuse_change();
"""


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]

    operations = [migrations.RunSQL([FORWARDS], "DROP FUNCTION knowledge_refuse_change CASCADE")]
