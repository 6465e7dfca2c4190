from decimal import Decimal

from files import sales, write


def rows():
    rebate, takings = Decimal("12.50"), {}
    for row in sales():
        store, qty, price = row[3], int(row[5]), Decimal(row[6])
        total = price * qty
        if total > 1000:
            total -= rebate
        so_far = takings[store] = takings.get(store, 0) + total
        yield int(row[0]), store, qty, price, total, so_far


write("OrderId,Store,Qty,Price,Total,Takings", rows())
