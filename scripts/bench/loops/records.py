from datetime import date
from decimal import Decimal

from files import sales, write


def rows():
    for order, day, customer, store, product, qty, price, country, note in sales():
        ordered = date(int(day[6:]), int(day[3:5]), int(day[:2]))
        yield int(order), ordered, customer, store, product, int(qty), Decimal(price), country, note


write("OrderId,OrderDate,CustomerId,Store,Product,Qty,Price,Country,Note", rows())
