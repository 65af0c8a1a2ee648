from importlib import import_module

from django.apps import apps

from chat.models import EvalRun, EvalSet
from knowledge.models import SavedOptions
from knowledge.retrieval.options import Options, live_options

STORED = {"helpfulness": 0.2, "reranked": 50, "follow_names": False, "read_closely": 30, "deep_steps": 8}


def test_a_sites_stored_options_keep_what_an_admin_can_set(database):
    SavedOptions.objects.create(options=STORED)
    import_module("knowledge.migrations.0014_saved_options").drop_other_options(apps, None)
    assert live_options() == Options(helpfulness=0.2, reranked=50)
    assert SavedOptions.objects.order_by("pk").first().options == STORED


def test_a_stored_run_keeps_its_options_under_their_new_names(database):
    EvalRun.objects.create(
        eval_set=EvalSet.objects.create(name="Set"), options=STORED, with_answers=False, case_count=0
    )
    import_module("chat.migrations.0010_rename_run_options").rename_options(apps, None)
    expected = Options(helpfulness=0.2, reranked=50, title_mentions=False, cascade_candidates=30)
    assert Options.of(EvalRun.objects.get().options) == expected
