"""Works every reason out again from the raw rows."""

import json
import math
import re
from collections import Counter, defaultdict
from datetime import datetime
from statistics import mean

import pytest
from support import rows, run

pytestmark = pytest.mark.release_only
HOUR, DAY = 3600, 86400
SPAN = r"(hour|\d+ (?:second|minute|hour|day)s?)"
CHECKS = {}


def reason(pattern):
    return lambda check: CHECKS.setdefault(re.compile(pattern.replace("SPAN", SPAN)), check)


def seconds(span):
    count, _, unit = span.rstrip("s").rpartition(" ")
    return int(count or 1) * {"second": 1, "minute": 60, "hour": HOUR, "day": DAY}[unit]


def number(text):
    return float(text.replace(",", ""))


def km(one, other):
    (a, x), (b, y) = ((math.radians(float(row["lat"])), math.radians(float(row["lon"]))) for row in (one, other))
    return 6371 * math.acos(min(1, math.sin(a) * math.sin(b) + math.cos(a) * math.cos(b) * math.cos(x - y)))


class Charge:
    """A row, with the rows that came before it."""

    def __init__(self, row, earlier, whole):
        self.row, self.earlier, self.whole = row, earlier, whole
        self.card = earlier["card", row["card"]]

    def within(self, span, column="card", edge=0):
        same = self.earlier[column, self.row[column]]
        return [row for row in same if self.row["at"] - row["at"] < span + edge and row["amount"] >= 0]

    def same(self, column, among):
        return [row for row in among if row[column] == self.row[column]]

    def frauds(self, among):
        return [row for row in among if row["reported"] < self.row["at"]]

    def trusted(self):
        matured = [row for row in self.card if self.row["at"] - row["at"] >= 3 * DAY and row["amount"] > 0]
        return [row for row in matured if row["reported"] >= self.row["at"] and row["decision"] != "decline"]


@reason(r"this (\w+) was used on (\d+) cards in the last SPAN")
def cards_on_key(it, key, count, span):
    return len({row["card"] for row in [it.row, *it.within(seconds(span), key)]}) == int(count)


@reason(r"no card has used this (\w+) in the last SPAN")
def new_key(it, key, span):
    return not it.within(seconds(span), key)


@reason(r"this (\w+) has (\d+) confirmed frauds? among its recent charges")
def frauds_on_key(it, key, count):
    return len(it.frauds(it.within(90 * DAY, key))) == int(count)


@reason(r"this merchant has had a run of (\d+) confirmed frauds?")
def run_of_frauds(it, count):
    return len(it.frauds(it.within(61 * DAY, "merchant"))) >= int(count)


@reason(r"(\d+) confirmed frauds? on this card in the last 30 days")
def frauds_on_card(it, count):
    return len(it.frauds(it.within(30 * DAY, edge=1))) == int(count)


@reason(r"this card has not had this (\w+) in the last SPAN")
def new_value(it, column, span):
    return not it.same(column, it.within(seconds(span)))


@reason(r"in the last SPAN, this card has had this (\w+) for only SPAN")
def recent_value(it, reach, column, span):
    return it.row["at"] - it.same(column, it.within(seconds(reach)))[0]["at"] <= seconds(span)


@reason(r"(\d+) new values of (\w+) on this card in the last SPAN")
def new_values(it, count, column, span):
    def is_new(row):
        before = [other for other in it.card if 0 <= row["at"] - other["at"] < 90 * DAY and other["n"] < row["n"]]
        return row[column] and all(other[column] != row[column] or other["amount"] < 0 for other in before)

    return sum(bool(is_new(row)) for row in [*it.within(seconds(span)), it.row]) == int(count)


@reason(r"a (merchant|country|currency) that is new to this card")
def never_used(it, column):
    return not it.same(column, it.card)


@reason(r"a (merchant|country|currency) that this card first used in the last SPAN")
def first_used(it, column, span):
    return it.row["at"] - it.same(column, it.card)[0]["at"] <= seconds(span)


@reason(r"(\d+) merchants in a row that are new to this card in the last day")
def new_merchants(it, count):
    latest = list(dict.fromkeys(row["merchant"] for row in [it.row, *reversed(it.within(DAY))]))[: int(count)]
    old = {row["merchant"] for row in it.card if it.row["at"] - row["at"] >= DAY}
    return len(latest) == int(count) and not old & set(latest)


@reason(r"(\d+) charges within SPAN, of (\d+) in 30 days")
def pace(it, count, span, total):
    return len(it.within(seconds(span), edge=1)) + 1 >= int(count) and len(it.within(30 * DAY)) + 1 == int(total)


@reason(r"within SPAN of (?:another charge that is not one of this card's habits|a charge with another (\w+))")
def soon_after(it, span, column):
    return any(not column or row[column] not in ("", it.row[column]) for row in it.within(seconds(span), edge=1))


@reason(r"([\d.,]+) times this card's usual amount|far below this card's usual amount")
def amount(it, times):
    ratio = it.row["amount"] / mean(row["amount"] for row in it.trusted()[-128:])
    return ratio == pytest.approx(number(times), rel=0.06) if times else ratio <= 0.26


@reason(r"([\d.,]+) times the usual amount on other cards|far below the usual amount on other cards")
def amount_among_all(it, times):
    ratio = it.row["amount"] / it.whole["mean"]
    return not it.trusted() and (ratio == pytest.approx(number(times), rel=0.1) if times else ratio <= 0.28)


@reason(r"only 1 charge in ([\d,]+) has this (\w+)")
def rare_value(it, one_in, column):
    counts = it.whole[column]
    return (counts.total() - counts[""]) / counts[it.row[column]] == pytest.approx(number(one_in), rel=0.05)


@reason(r"its (\w+) is (mismatch|failed)")
def risky(it, column, value):
    return it.row[column] == value


@reason(r"its (\w+) is rare on all cards")
def uncounted_value(it, column):
    return it.whole[column][it.row[column]] < 30


@reason(r"only 1 charge in ([\d,]+) (in its category|on all cards) is this large")
def large_amount(it, one_in, among):
    amounts = it.whole["amounts"][it.row["category"] if among == "in its category" else ""]
    # The model has the amounts in bins, and smooths them.
    return sum(other >= 1.3 * it.row["amount"] for other in amounts) <= 1.3 * len(amounts) / number(one_in) + 1


@reason(r"an amount that is seldom seen (in its category|on all cards)")
def rare_amount(it, among):
    amounts = it.whole["amounts"][it.row["category"] if among == "in its category" else ""]
    return sum(abs(math.log1p(other) - math.log1p(it.row["amount"])) < 0.05 for other in amounts) < len(amounts) / 40


@reason(r"its network_score is (\d+)(?:, which is (high|low) for this card)?")
def score(it, value, side):
    earlier = [int(row["network_score"]) for row in it.within(90 * DAY) if it.row["at"] - row["at"] >= 3 * DAY]
    return value == it.row["network_score"] and (not side or (int(value) > mean(earlier[-64:])) == (side == "high"))


@reason(r"([\d,]+) km from where this card is usually used")
def far_away(it, distance):
    nearest = min(km(it.row, row) for row in it.trusted()[-128:] if row["lat"])
    return nearest == pytest.approx(number(distance), rel=0.15)


@reason(r"([\d,]+) km from a charge made in person SPAN earlier")
def travelled(it, distance, span):
    return any(row["lat"] and abs(km(it.row, row) - number(distance)) < 9 for row in it.within(1.5 * seconds(span)))


@reason(r"made at (\d\d:\d\d)")
def hour(it, clock):
    return it.row["time"][11:16] == clock


@reason(r"(made online|online|in person)(?:, on a card that is usually used (?:in person|online))?")
def channel(it, own):
    usual = own == "made online" or not it.same("online", it.trusted()[-128:])
    return usual and (it.row["online"] == "false") == (own == "in person")


@reason(r"this card's most similar charges seldom had this (\w+)")
def other_value(it, column):
    return any(row[column] != it.row[column] for row in it.card)


@reason(r"follows (?:(\d+) unusual charges?|unusual spending) on this card")
def follows(it, count):
    return len(it.within(3 * DAY if count else 21 * DAY, edge=1)) >= int(count or 1)


@reason(r"repeats a suspicious charge of the last 24 hours")
def repeats(it):
    return any(row["score"] >= 20 for row in it.same("merchant", it.within(DAY, edge=1)))


@reason(r"resembles (\d+) confirmed frauds? on other cards")
def resembles(it, count):
    return sum(row["card"] != it.row["card"] for row in it.frauds(it.whole["frauds"])) >= int(count)


@reason(r"(?:unlike|only partly like) (this card's past|other cards') charges \(similarity (\S+)\)")
def similarity(it, whose, value):
    is_own = it.row["baseline"] == "card"
    return abs(float(it.row["similarity"]) - float(value)) < 0.006 and is_own == (whose == "this card's past")


@reason(r"unlike this (\w+)'s past charges|this (\w+)'s recent charges are unlike its past ones")
def unlike_key(it, one, other):
    return any(it.row["at"] - row["at"] >= 3 * DAY for row in it.within(104 * DAY, one or other))


@reason(r"other cards' first charges with this (\w+) were unusual for those cards")
def carry(it, key):
    return any(row["card"] != it.row["card"] for row in it.within(90 * DAY, key))


@reason(r"this card used a merchant in days when many of its customers went on to be defrauded")
def exposure(it):
    victims = {row["card"] for row in it.frauds(it.whole["frauds"])}
    merchants = {row["merchant"] for row in it.within(90 * DAY)}
    return any(len(victims & {row["card"] for row in it.earlier["merchant", each]}) >= 3 for each in merchants)


@reason(r"a (refund|zero-amount check), which does not count as spending")
def no_spending(it, kind):
    return it.row["amount"] < 0 if kind == "refund" else it.row["amount"] == 0


@reason(r"(no past charges to compare with yet)|in line with .*|(several small differences, none of which stands out)")
def nothing_much(it, no_past, several):
    return (not no_past or not it.trusted()) and (it.row["score"] >= 10) == bool(several)


def when(text):
    return datetime.fromisoformat(text).timestamp() if text else math.inf


def totals_of(table):
    whole = {column: Counter(row[column] for row in table) for column in table[0]}
    amounts = defaultdict(list)
    for row in table:
        for among in (row["category"], "") if row["amount"] > 0 and row["label"] != "1" else ():
            amounts[among].append(row["amount"])
    return whole | {"amounts": amounts, "mean": mean(amounts[""]), "frauds": [row for row in table if row["label"]]}


@pytest.mark.parametrize("made", ["built in", "without labels", "with labels"])
def test_every_reason_follows_from_the_rows(feed, planted_model, made):
    until = "9999"
    flags = {"built in": [], "without labels": ["--model", planted_model], "with labels": ["--model", "m.json"]}[made]
    if made == "with labels":
        until = run("calibrate", feed, "--out", "m.json").partition(" to ")[2][:10] + "U"
    answers = rows(run("replay", feed, *flags))
    table = [row | answer for row, answer in zip(rows(feed.read_text()), answers, strict=True)]
    for n, row in enumerate(table):
        row.update(n=n, at=when(row["time"]), reported=when(row["label_time"]))
        row.update(amount=float(row["amount"]), score=float(row["score"]))
    whole = totals_of([row for row in table if row["time"] < until]) | {"frauds": [r for r in table if r["label"]]}
    earlier, used, false = defaultdict(list), set(), []
    for row in table:
        # Plain approvals are many, and all say much the same.
        for text in row["reasons"].split("; ") if row["score"] >= 14 or row["n"] % 40 == 0 else ():
            [(match, check)] = [(found, check) for key, check in CHECKS.items() if (found := key.fullmatch(text))]
            used.add(check)
            if not check(Charge(row, earlier, whole), *match.groups()):
                false.append((row["id"], text))
        for column in ("card", "merchant", "device"):
            earlier[column, row[column]].append(row)
    assert not false, json.dumps(false[:20], indent=1)
    assert len(used) > len(CHECKS) * (2 / 3 if flags else 1 / 2)
