from django.db import migrations

RENAME_JOBS = "UPDATE procrastinate_jobs SET task_name = %s WHERE task_name = %s"
OLD, NEW = "chat.situate", "knowledge.contextualize"


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0012_require_origins"), ("procrastinate", "0001_initial")]

    operations = [
        migrations.RenameField("chunk", "situation", "generated_context"),
        migrations.RunSQL([(RENAME_JOBS, [NEW, OLD])], [(RENAME_JOBS, [OLD, NEW])]),
    ]
