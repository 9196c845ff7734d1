"""Your own data

Add a CSV file or cells from a spreadsheet, and choose the target: the
column to predict from the others. Until you do, this lesson predicts
the prices of made-up cars. Your data stays in your browser.

A quarter of the rows are held out, and the network is scored on
those alone. It has learned something only if it beats a blind guess,
which gives the same answer for every row.

Try it: does the hidden layer help, or do 0 hidden neurons do as
well? Put a column's name in leave_out. Which one is missed most?
"""

import csv
import math
import random
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean, median, pstdev, stdev

from micrograd_plus import MLP, StandardScaler, datasets, watch

hidden = 6  # @param {type: "slider", min: 0, max: 16, step: 1}
epochs = 60  # @param {type: "slider", min: 10, max: 300, step: 10}
seed = 0  # @param {type: "slider", min: 0, max: 9, step: 1}
leave_out = []  # names of columns, such as ["age", "km"]

MOST_ROWS = 600  # more rows take longer
MOST_KINDS = 12  # of text in one column, and of classes


def read_table():
    """Each row as a dict of texts. The last column is the target."""
    if Path("data.csv").exists():
        with open("data.csv", encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file, restval=""))
    print("There is no data.csv, so these are made-up cars.")
    fuels = {-1: "diesel", 1: "petrol"}
    return [
        {"age": age, "km": km, "fuel": fuels[fuel], "price": price}
        for (age, km, fuel), price in zip(*datasets.car_prices(160))
    ]


def cells(rows, name):
    """A column, without its empty cells."""
    return [row[name] for row in rows if row[name] != ""]


def is_number(cell):
    try:
        return math.isfinite(float(cell))
    except ValueError:
        return False


def are_numbers(column):
    return all(map(is_number, column))


def as_text(column):
    word = next(cell for cell in column if not is_number(cell))
    return f"{len(set(column))} different texts, such as {word!r}"


def why_useless(rows, name):
    """The reason not to learn from a column, or None."""
    column = cells(rows, name)
    kinds = len(set(column))
    if name in leave_out:
        return "it is in leave_out"
    if len(column) < len(rows) / 2:
        return "most of its cells are empty"
    if kinds == 1:
        return "it has only one value"
    if not are_numbers(column):
        too_many = kinds > min(MOST_KINDS, len(column) / 2)
        return f"it has {as_text(column)}" if too_many else None
    if name.lower().replace("_", " ").split()[-1:] == ["id"]:
        return "an ID only names a row"
    counts = all(
        float(cell) == float(column[0]) + i
        for i, cell in enumerate(column)
    )
    if counts and float(column[0]) in (0, 1) and len(rows[0]) > 2:
        return "it only counts the rows"
    return None


def add_inputs(X, rows, name, training):
    """Put a column into X, as numbers of a size that suits a net."""
    seen = cells(training, name)
    if are_numbers(cells(rows, name)):
        numbers = [float(cell) for cell in seen] or [0]
        centre, spread = fmean(numbers), pstdev(numbers) or 1
        for inputs, row in zip(X, rows):
            number = centre if row[name] == "" else float(row[name])
            inputs[name] = (number - centre) / spread
    else:  # one input for each kind of text, which is 1 or 0
        for kind in sorted(set(seen)):
            for inputs, row in zip(X, rows):
                inputs[f"{name}={kind}"] = float(row[name] == kind)


def short(number):
    four_digits = float(f"{number:.4g}")
    return f"{four_digits:,.12g}"


# 1. Choose the columns and the rows.
table = read_table()
if len(table) < 8:
    sys.exit(f"It takes 8 rows or more, and there are {len(table)}.")
*others, target = table[0]
for name in leave_out:
    if name not in others:
        sys.exit(f"leave_out has {name!r}, which is not in {others}.")

names = []
for name in others:
    if reason := why_useless(table, name):
        print(f"Left out {name!r}: {reason}.")
    else:
        names.append(name)
if not names:
    sys.exit("No column is left to learn from.")

rows = [row for row in table if row[target] != ""]
if len(rows) < len(table):
    print(f"Rows left out, with no target: {len(table) - len(rows)}.")
random.Random(seed).shuffle(rows)
if len(rows) > MOST_ROWS:
    print(f"For speed, {MOST_ROWS} of {len(rows)} rows are used.")
    rows = rows[:MOST_ROWS]
for name in names:
    if empty := len(rows) - len(cells(rows, name)):
        numeric = are_numbers(cells(rows, name))
        filler = "its average" if numeric else "none of its kinds"
        print(f"Empty cells in {name!r}: {empty}, taken as {filler}.")

# 2. Text is a class. So is a number that takes just a few values.
answers = cells(rows, target)
kinds = len(set(answers))
few = kinds <= max(2, min(MOST_KINDS, len(rows) / 10))
classes = few or not are_numbers(answers)
if kinds < 2:
    sys.exit(f"{target!r} never changes. Choose another target.")
if classes and kinds > MOST_KINDS:
    sys.exit(
        f"{target!r} has {as_text(answers)}. Choose a target "
        f"with only numbers, or with up to {MOST_KINDS} classes."
    )

# 3. Hold out every fourth row, of each class if there are classes.
training, held_out, met = [], [], Counter()
for row in rows:
    group = row[target] if classes else "all"
    met[group] += 1
    (training if met[group] % 4 else held_out).append(row)
if len(held_out) < 2:
    sys.exit(f"Too few rows to hold some out. Add more of {target!r}.")
rows, n = training + held_out, len(training)

X = [{} for row in rows]
for name in names:
    add_inputs(X, rows, name, training)
if classes:
    y = truths = cells(rows, target)
else:
    truths = [float(cell) for cell in cells(rows, target)]
    scaler = StandardScaler().fit(truths[:n])
    y = scaler.transform(truths)

# 4. Train.
outputs = kinds if classes else 1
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
    batch_size=math.ceil(n / 6),  # up to six steps in an epoch
    seed=seed,
    validation=(X[n:], y[n:]),
)

# 5. Score it on the held-out rows, against a blind guess.
kind = f"one of {kinds} classes" if classes else "a number"
used = ", ".join(names) if len(names) < 9 else f"{len(names)} columns"
print(f"Predicting {target!r}, {kind}, from {used}.")
print(f"Trained on {n} rows. On the {len(held_out)} held out:")
if classes:
    guess = Counter(truths[:n]).most_common(1)[0][0]
    said = model.classify(X[n:])
    errors = [a != b for a, b in zip(said, truths[n:])]
    blind = [guess != truth for truth in truths[n:]]
    print(f"  the network gets {sum(errors)} wrong")
    print(f"  always saying {guess!r} gets {sum(blind)} wrong")
else:
    guess = median(truths[:n])
    said = scaler.inverse_transform(model.predict(X[n:]))
    errors = [abs(a - b) for a, b in zip(said, truths[n:])]
    blind = [abs(guess - truth) for truth in truths[n:]]
    print(f"  the network is off by {short(fmean(errors))} on average")
    print(f"  always saying {short(guess)}, by {short(fmean(blind))}")

# A lead of less than two standard errors could well be luck.
leads = [b - e for b, e in zip(blind, errors)]
luck = 2 * stdev(leads) / math.sqrt(len(leads))
if fmean(leads) <= 0:
    print("So it does no better than a blind guess.")
elif fmean(leads) < luck or len(leads) < 10:
    print("On so few rows, that lead could be luck. Try other seeds.")
if not classes or len(X[0]) <= 2:
    print("The picture's numbers are scaled: 0 is a column's average.")
recording
