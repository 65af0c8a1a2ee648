from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0012_readings"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="stance",
            field=models.CharField(blank=True, choices=[("yes", "Yes"), ("no", "No")], max_length=3),
        ),
        migrations.AddField(
            model_name="answer",
            name="confidence",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="is_unsure",
            field=models.BooleanField(default=False),
        ),
    ]
