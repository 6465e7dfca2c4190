from files import sales, write


def rows():
    for row in sales():
        order, store, qty = int(row[0]), row[3], int(row[5])
        for number in range(1, (qty + 4) // 5 + 1):
            yield order, store, number, min(5, qty - 5 * (number - 1))


write("OrderId,Store,Box,Items", rows())
