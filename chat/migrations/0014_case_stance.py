from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0013_stance_and_confidence"),
    ]

    operations = [
        migrations.AddField(
            model_name="evalcase",
            name="stance",
            field=models.CharField(
                blank=True,
                choices=[("yes", "Yes"), ("no", "No")],
                help_text="The right reply, if the question is of that form.",
                max_length=3,
                verbose_name="yes or no",
            ),
        ),
    ]
