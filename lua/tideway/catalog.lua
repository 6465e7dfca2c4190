-- Where each public call is defined. A module is loaded when a script first uses one of its calls.
return {
  ---The functions of `tw`.
  ---@type table<string, string>
  functions = {
    calendar = "tideway.steps.calendar",
    eval = "tideway.eval",
    read_csv = "tideway.adapters.csv.read",
    records = "tideway.adapters.csv.records",
    rejects = "tideway.steps.rejects",
    row = "tideway.script.row",
    source = "tideway.steps.script",
    rows = "tideway.steps.rows",
    split = "tideway.adapters.csv.split",
  },
  ---The methods of a stream.
  ---@type table<string, string>
  methods = {
    aggregate = "tideway.steps.aggregate",
    collect = "tideway.steps.collect",
    convert = "tideway.steps.convert",
    count = "tideway.steps.count",
    derive = "tideway.steps.derive",
    discard = "tideway.steps.discard",
    distinct = "tideway.steps.distinct",
    drop = "tideway.steps.project",
    filter = "tideway.steps.filter",
    join = "tideway.steps.join",
    limit = "tideway.steps.limit",
    lookup = "tideway.steps.lookup",
    pivot = "tideway.steps.pivot",
    merge = "tideway.steps.union",
    number = "tideway.steps.number",
    peek = "tideway.steps.peek",
    rename = "tideway.steps.project",
    sample = "tideway.steps.sample",
    script = "tideway.steps.script",
    sink = "tideway.steps.script",
    select = "tideway.steps.project",
    sort = "tideway.steps.sort",
    split = "tideway.steps.split",
    union = "tideway.steps.union",
    unpivot = "tideway.steps.unpivot",
    write_csv = "tideway.adapters.csv.write",
  },
}
