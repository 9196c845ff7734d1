"""Your own data

Under Your data, add a CSV file or cells from a spreadsheet,
and choose the target: the column to predict from the others.
Until you do, this lesson predicts the prices of made-up cars.
Your data stays in your browser.

A quarter of the rows are held out, and the network is scored
on those alone. It has learned something only if it beats a
blind guess, which gives the same answer for every row.

Try it: does the hidden layer help, or do 0 hidden neurons do
as well? Which column matters most? To find out, put its name
in leave_out, in the code.
"""

import csv
import math
import random
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean, median, pstdev, stdev

from micrograd_plus import MLP, datasets, watch

hidden = 6  # @param {type: "slider", min: 0, max: 16, step: 1}
epochs = 60  # @param {type: "slider", min: 10, max: 300, step: 10}
seed = 0  # @param {type: "slider", min: 0, max: 9, step: 1}
leave_out = []  # names of columns, such as ["age", "km"]
keep = []  # columns of numbers that only look like an ID

MOST_ROWS = 600  # more rows take longer
MOST_KINDS = 12  # of text in one column, and of classes


def read_table():
    """Each row as a dict. The last column is the target."""
    path = Path("data.csv")
    if path.exists():
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, restval=""))
    print("There is no data.csv, so these are made-up cars.")
    cars = []
    for car, price in zip(*datasets.car_prices(160)):
        fuel = "petrol" if car[2] == 1 else "diesel"
        row = {"age": car[0], "km": car[1], "fuel": fuel}
        cars.append(row | {"price": price})
    return cars


def cells(rows, name):
    """A column, without its empty cells."""
    return [row[name] for row in rows if row[name] != ""]


def first_word(column):
    """The first cell that is no number, or None."""
    for cell in column:
        try:
            if not math.isfinite(float(cell)):
                return cell
        except ValueError:
            return cell
    return None


def why_useless(table, name):
    """The reason not to learn from a column, or None."""
    column = cells(table, name)
    kinds = len(set(column))
    if name in leave_out:
        return "it is in leave_out"
    if len(column) < len(table) / 2:
        return "most of its cells are empty"
    if kinds == 1:
        return "it has only one value"
    if word := first_word(column):
        if kinds <= min(MOST_KINDS, len(column) / 2):
            return None
        return f"it has {kinds} kinds of text, like {word!r}"
    if name in keep:
        return None
    if re.search(r"(\b|_)(?i:id)$|[a-z]I[dD]$", name):
        return "an ID only names a row"
    gaps = {float(cell) - i for i, cell in enumerate(column)}
    if len(gaps) == 1 and len(table[0]) > 2:
        return "it only counts the rows"
    return None


def choose_inputs(table):
    if isinstance(leave_out, str):
        sys.exit(f"Use a list: leave_out = [{leave_out!r}]")
    names = []
    for name in list(table[0])[:-1]:
        if reason := why_useless(table, name):
            print(f"Left out {name!r}: {reason}.")
        else:
            names.append(name)
    if unknown := set(leave_out) - set(list(table[0])[:-1]):
        sys.exit(f"No input is called {min(unknown)!r}.")
    if not names:
        sys.exit("No column is left to learn from.")
    return names


def choose_rows(table, target):
    rows = [row for row in table if row[target] != ""]
    if lost := len(table) - len(rows):
        print(f"Rows left out, with no target: {lost}.")
    random.Random(seed).shuffle(rows)
    if len(rows) > MOST_ROWS:
        print(f"For speed: {MOST_ROWS} of {len(rows)} rows.")
    return rows[:MOST_ROWS]


def count_classes(answers):
    """Text and a few values are classes. Amounts give 0."""
    kinds, word = len(set(answers)), first_word(answers)
    if kinds < 2:
        sys.exit("The target never changes. Choose another.")
    if word and kinds > MOST_KINDS:
        sys.exit(
            f"The target has {kinds} kinds of text, like "
            f"{word!r}. Choose one with only numbers, or "
            f"with up to {MOST_KINDS} kinds."
        )
    few = max(2, min(MOST_KINDS, len(answers) / 10))
    return kinds if word or kinds <= few else 0


def split(rows, target, classes):
    """Hold out every fourth row, or fourth of each class."""
    training, held_out, met = [], [], Counter()
    for row in rows:
        group = row[target] if classes else "all"
        met[group] += 1
        part = training if met[group] % 4 else held_out
        part.append(row)
    if len(held_out) < 2:
        sys.exit("Too few rows to hold some out. Add more.")
    return training, held_out


def scale(training, name):
    """A column's average and spread, in the training rows."""
    numbers = [float(cell) for cell in cells(training, name)]
    return fmean(numbers or [0]), pstdev(numbers or [0]) or 1


def add_column(X, rows, name, training):
    """Put a column into X, as numbers near 0."""
    column = cells(rows, name)
    if first_word(cells(table, name)):  # an input per kind
        filler = "none of its kinds"
        kinds = sorted(set(cells(training, name)))
        if new := set(column) - set(kinds):
            print(f"No training row has {name} {min(new)!r}.")
        for kind in kinds:
            for x, row in zip(X, rows):
                x[f"{name}={kind}"] = float(row[name] == kind)
    else:
        filler = "its average"
        average, spread = scale(training, name)
        for x, row in zip(X, rows):
            cell = average if row[name] == "" else row[name]
            x[name] = (float(cell) - average) / spread
    if empty := len(rows) - len(column):
        print(f"{name!r}: {empty} empty, taken as {filler}.")


def predict(row):
    """The answer for a dict of inputs, in your own units."""
    x = {}
    for name in names:
        add_column([x], [row], name, training)
    if classes:
        return model.classify([x])[0]
    return average + spread * model.predict([x])[0]


def short(number, digits=4):
    rounded = float(f"{number:.{digits}g}")
    return f"{rounded:,.12g}"


def score_classes(said, truths, guess):
    errors = [a != b for a, b in zip(said, truths)]
    blind = [guess != truth for truth in truths]
    print(f"  the network: {sum(errors)} wrong")
    print(f"  always saying {guess!r}: {sum(blind)} wrong")
    judge(errors, blind)


def score_amounts(said, truths, guess):
    errors = [abs(a - b) for a, b in zip(said, truths)]
    blind = [abs(guess - truth) for truth in truths]
    ours, theirs = short(fmean(errors)), short(fmean(blind))
    print(f"  the network is off by {ours} on average")
    print(f"  always saying {short(guess, 7)}, by {theirs}")
    judge(errors, blind)


def judge(errors, blind):
    """A lead of under two standard errors may be luck."""
    leads = [b - e for b, e in zip(blind, errors)]
    luck = 2 * stdev(leads) / math.sqrt(len(leads))
    if fmean(leads) <= 0:
        print("So it does no better than a blind guess.")
    elif fmean(leads) < luck or len(leads) < 10:
        print("That lead could be luck. Try other seeds.")
    else:
        print("It beats the guess. Check with other seeds.")


# 1. Choose the columns and the rows, and hold some out.
table = read_table()
if len(table) < 8:
    sys.exit(f"It needs 8 rows or more, not {len(table)}.")
target = list(table[0])[-1]
names = choose_inputs(table)
rows = choose_rows(table, target)
classes = count_classes(cells(rows, target))
training, held_out = split(rows, target, classes)
rows, n = training + held_out, len(training)

# 2. Turn them into numbers. The first n rows are to train on.
X = [{} for row in rows]
for name in names:
    add_column(X, rows, name, training)
y = truths = cells(rows, target)
if not classes:
    truths = [float(cell) for cell in truths]
    average, spread = scale(training, target)
    y = [(truth - average) / spread for truth in truths]

# 3. Train.
outputs = classes or 1
model = MLP(
    len(X[0]),
    [hidden, outputs] if hidden else [outputs],
    activation="tanh",
    output_activation="linear",
    init="xavier",
    rng=seed,
)
recording = watch(
    model,
    X[:n],
    y[:n],
    loss="cross_entropy" if classes else "mse",
    epochs=epochs,
    batch_size=math.ceil(n / 6),  # up to six steps an epoch
    seed=seed,
    validation=(X[n:], y[n:]),
)

# 4. Score it on the held-out rows, against a blind guess.
kind = f"one of {classes} classes" if classes else "a number"
used = ", ".join(names)
if len(names) > 8:
    used = f"{len(names)} columns"
print(f"Predicting {target!r}, {kind}, from {used}.")
print(f"Trained on {n} rows. On {len(held_out)} held out:")
if classes:
    guess = Counter(truths[:n]).most_common(1)[0][0]
    score_classes(model.classify(X[n:]), truths[n:], guess)
else:
    scaled = model.predict(X[n:])
    said = [average + spread * number for number in scaled]
    score_amounts(said, truths[n:], median(truths[:n]))
if not classes or len(X[0]) <= 2:
    print("The picture has scaled numbers, not your units.")
recording

# 5. Ask it about a training row, or put in one of your own.
new_row = {name: training[0][name] for name in names}
answer = predict(new_row)
print(f"For {new_row},")
print("it says", answer if classes else short(answer, 7))
