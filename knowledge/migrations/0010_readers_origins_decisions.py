"""The tables for readers, origins and decisions. The next migration fills them."""

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("knowledge", "0009_resumable_jobs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="collection",
            name="open_history",
            field=models.BooleanField(
                default=False,
                help_text="Readers may search and open the earlier versions that they could read at the time.",
                verbose_name="open history",
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="owner",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="has_mixed_origins",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="document",
            name="notices",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(), default=list, editable=False, size=None
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="origin_path",
            field=models.CharField(default="", editable=False, max_length=500),
        ),
        migrations.AddField(
            model_name="documentversion",
            name="replaced_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="documentversion",
            name="withdrawn_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("uploads", "Single uploads"),
                            ("folder", "Folder"),
                            ("archive", "Archive"),
                            ("source", "Source"),
                            ("unknown", "Not recorded"),
                        ],
                        max_length=16,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=500)),
                ("location", models.TextField(blank=True)),
                (
                    "parent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="knowledge.origin"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="document",
            name="origin",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="documents",
                to="knowledge.origin",
            ),
        ),
        migrations.AddField(
            model_name="source",
            name="origin",
            field=models.OneToOneField(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="source",
                to="knowledge.origin",
            ),
        ),
        migrations.CreateModel(
            name="ReaderList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("groups", models.ManyToManyField(related_name="+", to="auth.group", verbose_name="groups")),
                ("users", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL, verbose_name="people")),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("moved", "Moved"),
                            ("narrowed", "Narrowed"),
                            ("withdrawn", "Withdrawn"),
                            ("purged", "Purged"),
                        ],
                        max_length=16,
                        verbose_name="decision",
                    ),
                ),
                ("path", models.TextField(verbose_name="path")),
                (
                    "checksums",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), default=list, size=None
                    ),
                ),
                ("is_inherited", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="since")),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="knowledge.collection",
                        verbose_name="collection",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="decisions",
                        to="knowledge.document",
                    ),
                ),
                (
                    "moved_to",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="knowledge.collection",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="knowledge.origin",
                        verbose_name="origin",
                    ),
                ),
                (
                    "readers",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="knowledge.readerlist",
                    ),
                ),
            ],
            options={
                "verbose_name": "decision",
                "verbose_name_plural": "decisions",
            },
        ),
        migrations.AddField(
            model_name="collection",
            name="managers",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="knowledge.readerlist",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="narrowed_to",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="knowledge.readerlist",
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="source_readers",
            field=models.ManyToManyField(editable=False, related_name="+", to="knowledge.readerlist"),
        ),
        migrations.AddField(
            model_name="documentversion",
            name="former_readers",
            field=models.ManyToManyField(related_name="+", to="knowledge.readerlist"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["origin_path", "origin"], name="document_by_origin"),
        ),
        migrations.AddConstraint(
            model_name="origin",
            constraint=models.UniqueConstraint(
                models.F("kind"),
                models.F("name"),
                django.db.models.functions.comparison.Coalesce("parent", 0, output_field=models.BigIntegerField()),
                condition=models.Q(("kind", "source"), _negated=True),
                name="origin_is_unique",
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=django.contrib.postgres.indexes.HashIndex(fields=["path"], name="decision_by_path"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=django.contrib.postgres.indexes.GinIndex(fields=["checksums"], name="decision_by_checksum"),
        ),
    ]
