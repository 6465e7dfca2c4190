"""The csv module at its fastest: lists, not dictionaries, and the work in a function, where variables are local."""

import csv


def sales():
    reader = csv.reader(open("sales.csv", newline="", encoding="utf-8"))
    next(reader)
    return reader


def write(header, rows):
    with open("out/result.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split(","))
        writer.writerows(rows)
