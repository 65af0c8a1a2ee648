from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("accounts", "0007_end_outlived_credentials")]

    operations = [migrations.RenameModel("Tally", "RateLimitCounter")]
