"""Uses a node with keys as an application would, through the official Elasticsearch client.

    es_client.py BINARY
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from pathlib import Path

import elasticsearch
from elasticsearch import Elasticsearch, helpers

BOOKS = 2500
GENRES = ["crime", "poetry", "travel", "history", "science"]


@contextmanager
def node(binary):
    """Gives the URL and the key of a new node."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch) / "data"
        process = subprocess.Popen([binary, "--port", "0", "--data-dir", data], stderr=subprocess.DEVNULL)
        try:
            while not (data / "node.json").exists():
                assert process.poll() is None, "the node ended as it started"
                time.sleep(0.05)
            yield json.loads((data / "node.json").read_text())["url"], (data / "admin.key").read_text().strip()
        finally:
            process.terminate()
            process.wait()


@contextmanager
def raises(error_class, error_type=None):
    try:
        yield
    except error_class as error:
        assert error_type in (None, error.error), error
    else:
        raise AssertionError(f"no {error_class.__name__}")


def book(n):
    return {"n": n, "title": f"Book {n} of {GENRES[n % 5]}", "genre": GENRES[n % 5], "published": f"{2000 + n % 20}-03-01"}


def make_an_index(client):
    assert client.ping()
    assert client.info()["version"]["number"].startswith("8.")
    assert client.cluster.health(wait_for_status="green")["timed_out"] is False
    assert not client.indices.exists(index="books")
    properties = {"n": {"type": "integer"}, "title": {"type": "text"}, "genre": {"type": "keyword"}}
    client.indices.create(index="books", settings={"number_of_replicas": 0}, mappings={"properties": properties})
    client.indices.put_mapping(index="books", properties={"published": {"type": "date"}})
    client.indices.put_settings(index="books", settings={"refresh_interval": "-1"})
    client.indices.put_alias(index="books", name="poetry", filter={"term": {"genre": "poetry"}})
    assert client.indices.exists_alias(name="poetry")
    assert client.indices.get(index="books")["books"]["mappings"]["properties"]["published"] == {"type": "date"}
    with raises(elasticsearch.BadRequestError, "resource_already_exists_exception"):
        client.indices.create(index="books")


def load_in_bulk(client):
    actions = [{"_index": "books", "_id": n, "_source": book(n)} for n in range(BOOKS)]
    actions.insert(7, {"_index": "books", "_id": "bad", "_source": {"n": "seven"}})
    done, failed = helpers.bulk(client, actions, chunk_size=400, raise_on_error=False)
    assert (done, [item["index"]["_id"] for item in failed]) == (BOOKS, ["bad"])
    client.indices.refresh(index="books")
    assert client.count(index="books")["count"] == BOOKS
    assert client.cat.indices(index="books", h=["index", "docs.count"]).body == f"books {BOOKS}\n"
    assert client.cat.count(index="books", format="json")[0]["count"] == str(BOOKS)


def edit_a_document(client):
    key = {"index": "notes", "id": "a/b é+?"}
    made = client.index(**key, document={"text": "first"})
    assert client.get(**key)["_id"] == key["id"]
    client.update(**key, doc={"tag": "x"})
    assert client.get_source(**key).body == {"text": "first", "tag": "x"}
    with raises(elasticsearch.ConflictError, "version_conflict_engine_exception"):
        client.index(**key, document={}, if_seq_no=made["_seq_no"], if_primary_term=made["_primary_term"])
    assert [found["found"] for found in client.mget(index="notes", ids=[key["id"], "none"])["docs"]] == [True, False]
    client.delete(**key, refresh=True)
    assert not client.exists(**key)
    with raises(elasticsearch.NotFoundError):
        client.get(**key)


def search(client):
    reply = client.search(
        index="books",
        query={"bool": {"must": {"match": {"title": "crime"}}, "filter": {"range": {"n": {"lt": 100}}}}},
        sort=[{"n": "desc"}],
        size=2,
        highlight={"fields": {"title": {}}},
        aggs={"years": {"date_histogram": {"field": "published", "calendar_interval": "year", "min_doc_count": 1}}},
    )
    assert [hit["_source"] for hit in reply["hits"]["hits"]] == [book(95), book(90)]
    assert reply["hits"]["hits"][0]["highlight"] == {"title": ["Book 95 of <em>crime</em>"]}
    assert [bucket["doc_count"] for bucket in reply["aggregations"]["years"]["buckets"]] == [5] * 4
    totals = client.msearch(searches=[{"index": "poetry"}, {}, {"index": "books"}, {}], filter_path="**.total.value")
    assert totals.body == {"responses": [{"hits": {"total": {"value": value}}} for value in (BOOKS // 5, BOOKS)]}
    with raises(elasticsearch.NotFoundError, "index_not_found_exception"):
        client.search(index="absent")


def read_everything(client):
    assert sorted(hit["_source"]["n"] for hit in helpers.scan(client, index="books", size=300)) == list(range(BOOKS))

    point = client.open_point_in_time(index="books", keep_alive="1m")["id"]
    deleted = client.delete_by_query(index="books", query={"term": {"genre": "crime"}}, refresh=True)
    assert deleted["deleted"] == BOOKS // 5
    seen, after = [], None
    while hits := client.search(pit={"id": point, "keep_alive": "1m"}, sort=["_shard_doc"], size=700, search_after=after)["hits"]["hits"]:
        seen += [hit["_source"]["n"] for hit in hits]
        after = hits[-1]["sort"]
    assert sorted(seen) == list(range(BOOKS))
    assert client.close_point_in_time(id=point)["succeeded"]


def main(binary):
    warnings.simplefilter("error", elasticsearch.ElasticsearchWarning)
    with node(binary) as (url, key):
        with raises(elasticsearch.AuthenticationException, "security_exception"):
            Elasticsearch(url, api_key="wrong", request_timeout=60).info()
        for compresses in (False, True):
            with Elasticsearch(url, api_key=key, http_compress=compresses, request_timeout=60) as client:
                for step in (make_an_index, load_in_bulk, edit_a_document, search, read_everything):
                    step(client)
                client.indices.delete(index=["books", "notes"])
    print(f"elasticsearch {elasticsearch.__versionstr__} for Python works")


if __name__ == "__main__":
    main(*sys.argv[1:])
