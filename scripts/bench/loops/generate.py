from files import write


def rows():
    sizes = ["small", "medium", "large"]
    for id in range(1, 3_000_001):
        yield id, sizes[id % 3], id * 7 % 1000, id * id


write("Id,Size,Bucket,Square", rows())
