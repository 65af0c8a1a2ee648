from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0016_binary_codes"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="embeddingspace",
            options={"verbose_name": "embedding model", "verbose_name_plural": "embedding models"},
        ),
    ]
