import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_translatable_labels"),
    ]

    operations = [
        migrations.AddField(
            model_name="apitoken",
            name="idle_since",
            field=models.DateField(default=django.utils.timezone.localdate, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="is_invited",
            field=models.BooleanField(
                db_default=True,
                default=True,
                help_text="Lets them sign in through the provider, whatever their domain.",
                verbose_name="invited",
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="link_generation",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="must_sign_in",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="provided_claims",
            field=models.JSONField(db_default={}, default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="session_generation",
            field=models.PositiveIntegerField(db_default=0, default=0, editable=False),
        ),
        migrations.AlterField(
            model_name="user",
            name="is_active",
            field=models.BooleanField(
                default=True,
                help_text="Clear this to end the person's sessions and API tokens for good.",
                verbose_name="active",
            ),
        ),
    ]
