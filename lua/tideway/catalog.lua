-- Where each public call is defined. A module is loaded when a script first uses one of its calls.
return {
  ---The functions of `tw`.
  ---@type table<string, string>
  functions = {
    eval = "tideway.eval",
    read_csv = "tideway.adapters.csv.read",
    rejects = "tideway.steps.rejects",
    rows = "tideway.steps.rows",
  },
  ---The methods of a stream.
  ---@type table<string, string>
  methods = {
    aggregate = "tideway.steps.aggregate",
    collect = "tideway.steps.collect",
    convert = "tideway.steps.convert",
    derive = "tideway.steps.derive",
    discard = "tideway.steps.discard",
    distinct = "tideway.steps.distinct",
    drop = "tideway.steps.project",
    filter = "tideway.steps.filter",
    limit = "tideway.steps.limit",
    lookup = "tideway.steps.lookup",
    pivot = "tideway.steps.pivot",
    rename = "tideway.steps.project",
    select = "tideway.steps.project",
    sort = "tideway.steps.sort",
    write_csv = "tideway.adapters.csv.write",
  },
}
