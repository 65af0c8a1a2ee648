from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0010_rename_run_options"),
    ]

    operations = [
        migrations.AlterField(
            model_name="conversation",
            name="is_pinned",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="turn",
            name="is_replaced",
            field=models.BooleanField(default=False),
        ),
    ]
