from files import sales, write


def rows():
    stores = {}
    for row in sales():
        store = stores.get(row[3])
        if not store:
            store = stores[row[3]] = [0, 0]
        store[0] += 1
        store[1] += int(row[5])
    return sorted((name, *store) for name, store in stores.items())


write("Store,Orders,Items", rows())
