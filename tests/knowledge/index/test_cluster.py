"""Two OpenSearch nodes, of which one dies."""

import pytest

from knowledge.index.opensearch.comparing import differing_documents
from knowledge.index.opensearch.indexes import serving_index
from knowledge.models import IndexChange
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, catch_up, found, publish
from tests.support.opensearch import running_cluster
from tests.support.waiting import wait_for

pytestmark = pytest.mark.full


def test_a_dead_node_costs_no_search_and_no_write(database, settings):
    with running_cluster(size=2) as (manager, other):
        settings.SEARCH_URLS, settings.SEARCH_TIMEOUT_S = [other.url, manager.url], 300
        publish("leave.md", LEAVE)
        catch_up()
        manager.wait_until_up(nodes=2)
        assert manager.call("GET", "/_cluster/health")["active_shards"] == 2 * settings.SEARCH_SHARDS
        before = found(LEAVE_QUESTION)

        other.kill()
        assert "27 days" in before and found(LEAVE_QUESTION) == before
        publish("parking.md", PARKING)
        wait_for(lambda: catch_up() or not IndexChange.objects.exists())

        other.start()
        other.wait_until_up(nodes=2)
        assert "Bicycles" in found("bicycles") and not list(differing_documents(serving_index()))
