from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0008_rate_limit_counter"),
    ]

    operations = [
        migrations.AlterField(
            model_name="apitoken",
            name="name",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AlterField(
            model_name="user",
            name="is_invited",
            field=models.BooleanField(
                default=True,
                help_text="Lets them sign in through the provider, whatever their domain.",
                verbose_name="invited",
            ),
        ),
        migrations.AlterField(
            model_name="user",
            name="link_generation",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AlterField(
            model_name="user",
            name="must_sign_in",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AlterField(
            model_name="user",
            name="provided_claims",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AlterField(
            model_name="user",
            name="session_generation",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AlterField(
            model_name="user",
            name="sso_subject",
            field=models.TextField(blank=True, editable=False),
        ),
    ]
