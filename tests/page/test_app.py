import random
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from rffi.page.address import parse_address
from rffi.page.app import create_app
from rffi.page.display import chart
from statuses import incident, radio, status


def client(shown, own_name="127.0.0.1"):
    return create_app(lambda: shown, own_name).test_client()


def samples(shown):
    families = text_string_to_metric_families(client(shown).get("/metrics").text)
    return [sample for family in families for sample in family.samples]


@pytest.mark.parametrize(
    ("text", "address"),
    [("80", ("127.0.0.1", 80)), ("[::1]:80", ("::1", 80)), ("sensor:0", ("sensor", 0))],
)
def test_an_address_is_loopback_unless_it_names_a_host(text, address):
    assert parse_address(text) == address


@pytest.mark.parametrize("text", ["", ":80", "host", "65536", "-1", "::1:80", "http://a:80"])
def test_an_unclear_address_is_refused(text):
    with pytest.raises(ValueError, match=r"is not \[HOST:\]PORT"):
        parse_address(text)


@pytest.mark.parametrize("path", ["/", "/metrics", "/static/page.js"])
def test_loopback_answers_only_to_its_own_names(path):
    def code(host, own_name="sensor"):
        with client(status(), own_name).get(path, headers={"Host": host}) as response:
            return response.status_code

    assert set(map(code, ["LocalHost:9", "127.0.0.1", "[::1]:80", "sensor:80"])) == {200}
    assert set(map(code, ["a.test", "localhost.a.test:80", "127.0.0.1.a.test", ""])) == {403}
    assert code("a.test", own_name=None) == 200


def test_it_only_reads_and_serves_no_other_file():
    assert client(status()).post("/").status_code == 405
    assert client(status()).get("/static/../app.py").status_code == 404


def test_each_radio_has_its_state():
    radios = [
        *(radio("fresh"), radio("stale", 601), radio("unheard", None)),
        *(radio("nameless", addresses=()), radio("twinned", ssids=("lab",)), radio("also taken")),
    ]
    incidents = [incident(1, also=["also taken"]), incident(2, "fresh", age_s=301)]
    assert {each.label: state for each, state in status(incidents, radios).radios} == {
        **{"twinned": "incident", "also taken": "incident", "nameless": "unguarded"},
        **{"stale": "unverified", "unheard": "unverified", "fresh": "verified"},
    }
    assert "5 of 6 guarded" in client(status(incidents, radios)).get("/").text
    deaf = status([], radios, is_deaf=True, troubles=("The radio is gone.",))
    assert "0 of 6 guarded" in client(deaf).get("/").text
    assert ("rffi_hearing", 0) in [(each.name, each.value) for each in samples(deaf)]


def test_every_radio_of_a_long_list_is_on_one_of_its_pages():
    asker = client(status(radios=[radio(f"ap{number}") for number in range(120)]))

    def listed(number):
        return re.findall(r"<bdi>(ap\d+)<", asker.get(f"/?radios={number}").text)

    assert len({*listed(1), *listed(2), *listed(3)}) == 120
    assert listed(99) == listed(3) and listed("x") == listed(-1) == listed(1)


def test_a_flood_makes_few_series_and_hides_no_severe_incident():
    flood = [
        incident(n, f"net{n}", severity="medium", also=[f"{n} {m}" for m in range(50)])
        for n in range(250)
    ]
    found = samples(status([*flood, incident(999, 'a"b\\c')], map(radio, map(str, range(1000)))))
    assert len(found) < 150
    assert 'a"b\\c' in [each.labels.get("subject") for each in found]


def test_a_stranger_chooses_no_label():
    found = samples(status([incident(n, f"forged{n}", label="") for n in range(9)]))
    assert [each.labels["subject"] for each in found if "subject" in each.labels] == [""]


@pytest.mark.parametrize("seed", range(20))
def test_a_chart_holds_its_points_in_their_order(seed):
    rng = random.Random(seed)
    times_s = sorted(rng.sample(range(10**6), rng.choice([1, 2, 50])))
    values = [rng.gauss(5, 10 ** (seed % 4 - 2)) for _ in times_s]
    plot = chart(tuple(zip(times_s, values, strict=True)), 2, rng.choice([None, 0.0]))
    xs, ys = zip(*(map(float, point.split(",")) for point in plot.points), strict=True)
    assert list(xs) == sorted(xs) and xs[-1] == 100 and 0 <= min(ys) <= max(ys) <= 100
    span = plot.highest - plot.lowest
    assert [plot.highest - span * y / 100 for y in ys] == pytest.approx(values, abs=span / 1000)
