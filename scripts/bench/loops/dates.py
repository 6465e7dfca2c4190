from datetime import date, timedelta

from files import sales, write


def rows():
    new_terms, month, fortnight, previous = date(2020, 1, 1), timedelta(30), timedelta(14), {}
    for row in sales():
        day, store = row[1], row[3]
        ordered = date(int(day[6:]), int(day[3:5]), int(day[:2]))
        due = ordered + (month if ordered < new_terms else fortnight)
        gap, previous[store] = (ordered - previous.get(store, ordered)).days, ordered
        yield int(row[0]), store, ordered, due, ordered.year + (ordered.month >= 4), gap


write("OrderId,Store,OrderDate,Due,FiscalYear,Gap", rows())
