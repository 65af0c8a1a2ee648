from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0014_saved_options"),
    ]

    operations = [
        migrations.AlterField(
            model_name="embeddingspace",
            name="is_remote",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="embeddingspace",
            name="waiting_for",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AlterField(
            model_name="erasure",
            name="error",
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name="extraction",
            name="awaits_context",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="extraction",
            name="waiting_for",
            field=models.TextField(blank=True, editable=False),
        ),
    ]
