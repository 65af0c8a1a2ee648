from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0009_defaults_in_python"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="user",
            options={"ordering": ["username"], "verbose_name": "user", "verbose_name_plural": "users"},
        ),
    ]
