from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0011_job_queues"),
    ]

    operations = [
        migrations.AlterField(
            model_name="auditevent",
            name="action",
            field=models.CharField(
                choices=[
                    ("signed_in", "Signed in"),
                    ("sign_in_refused", "Sign in refused"),
                    ("signed_out", "Signed out"),
                    ("password_set", "Password set"),
                    ("password_link_made", "Password link made"),
                    ("token_made", "Token made"),
                    ("token_revoked", "Token revoked"),
                    ("person_changed", "Person changed"),
                    ("permissions_changed", "Permissions changed"),
                    ("settings_changed", "Settings changed"),
                    ("uploaded", "Uploaded"),
                    ("withdrawn", "Withdrawn"),
                    ("restored", "Restored"),
                    ("purged", "Purged"),
                    ("downloaded", "Downloaded"),
                    ("exported", "Exported"),
                    ("answered", "Answered"),
                    ("conversations_deleted", "Conversations deleted"),
                    ("backed_up", "Backed up"),
                    ("backup_restored", "Backup restored"),
                ],
                max_length=32,
            ),
        ),
    ]
