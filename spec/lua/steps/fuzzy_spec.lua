local support = require "spec.support"

describe("fuzzy matching", function()
  local folder = support.folder(before_each, after_each)

  local function lookup(rows, reference, options)
    folder:write("in.csv", rows)
    folder:write("ref.csv", reference)
    return ('local s = tw.read_csv "in.csv":fuzzy_lookup(tw.read_csv "ref.csv", %s); '):format(options)
  end

  local function group(rows, options)
    folder:write("in.csv", rows)
    return ('local s = tw.read_csv "in.csv":fuzzy_group %s; '):format(options)
  end

  local function output(script) return folder:csv(script .. "s") end
  local function refused(script, ...) folder:fails(script .. 's:write_csv "out.csv"; tw.run()', ...) end

  it(
    "looks up the best match, and gives a tie to the first",
    function()
      assert.equal(
        "Name,Id,Similarity,Confidence\nGadget,1,0.8571,0.8571\nBOLT,2,1,0\nwasher,5,1,1\n",
        output(
          lookup(
            "Name\nGadget\nBOLT\nwasher\n",
            "Id,Sub\n1,Gadgets\n2,bolt\n3,bolt\n4,washers\n5,Washer\n",
            '{ on = "Name = Sub" }'
          )
        )
      )
    end
  )

  it("diverts, keeps or refuses rows with no match", function()
    local rows, reference = "n,k\nbolt,1\nzzz,2\n,3\n", "n,v\nbolt,x\n,y\n"
    local script = lookup(rows, reference, '{ on = "n" }')
    assert.equal("n,k\nzzz,2\n,3\n", folder:csv(script .. "s:discard(); s.unmatched"))
    refused(script, "in.csv", "zzz", "no match of 0.8 or better")
    assert.equal(
      "n,k,v,Similarity,Confidence\nbolt,1,x,1,1\nzzz,2,,,\n,3,,,\n",
      output(lookup(rows, reference, '{ on = "n", unmatched = "keep" }'))
    )
  end)

  it("takes empty inputs", function()
    assert.equal(
      "n,v,Similarity,Confidence\na,,,\n",
      output(lookup("n\na\n", "n,v\n", '{ on = "n", unmatched = "keep" }'))
    )
    assert.equal("n,GroupId,Similarity,n_Clean\n", output(group("n\n", '{ on = "n" }')))
  end)

  it(
    "does not chain groups, and passes the threshold itself",
    function()
      assert.equal(
        "n,GroupId,Similarity,n_Clean\nabcde,1,1,abcde\nabcdx,1,0.8,abcde\nabcyx,2,1,abcyx\n",
        output(group("n\nabcde\nabcdx\nabcyx\n", '{ on = "n" }'))
      )
    end
  )

  it("chooses survivors", function()
    local rows = "n,p\nJonathan,\nJonathon,\nJonathann,\nJonathon,\nJonathen,\nJonathen,1\n"
    for survivor, name in pairs {
      first = "Jonathan",
      commonest = "Jonathon",
      longest = "Jonathann",
      most_complete = "Jonathen",
    } do
      local script = group(rows, ('{ on = "n", survivor = %q }'):format(survivor))
      assert.equal("n_Clean\n" .. (name .. "\n"):rep(6), folder:csv(script .. 's:select "n_Clean"'))
    end
    support.contains(
      output(group(rows, '{ on = "n", survivor = "commonest" }')),
      "Jonathan,,1,0.875,Jonathon\nJonathon,,1,1,Jonathon\n"
    )
  end)

  it("refuses a policy that makes no sense", function()
    local rows = "a,b\nx,y\n"
    refused(group(rows, '{ on = "a", threshold = 80 }'), "threshold must be", "80")
    refused(group(rows, '{ on = { "a", "b" }, weights = { 1 } }'), "weights must be a list of 2")
    refused(group(rows, '{ on = "a", weights = { 0 } }'), "more than 0")
    refused(group(rows, '{ on = "a = b" }'), "with itself")
    refused(group("a,Similarity\nx,y\n", '{ on = "a" }'), "Similarity", "Rename")
    folder:write("in.csv", "a\n1\n")
    refused('local s = tw.read_csv("in.csv", { columns = "a int" }):fuzzy_group { on = "a" }; ', "only text", "exact")
  end)

  it("refuses values far past the budget, but spools repeats", function()
    local script = "s:discard(); tw.run()"
    local rows = support.lines("n", 4000, function(i) return i .. ("x"):rep(2000) end)
    local result = folder:run(group(rows, '{ on = "n" }') .. script, "--quiet --memory 16MB")
    support.contains(result.stderr, "must fit in memory", "--memory")
    rows = support.lines("n,pad", 20000, function() return "same," .. ("x"):rep(1000) end)
    assert.equal(
      "GroupId\n1\n",
      folder:succeeds(
        group(rows,
          '{ on = "n" }') .. 's:filter "LEN(pad) == 1000":select "GroupId":distinct():write_csv "-"; tw.run()',
        "--quiet --memory 16MB"
      )
    )
  end)

  describe("agrees with a comparison of all pairs", function()
    local similarity = require("tideway.fuzzy").similarity

    local function misspelt(word)
      for _ = 1, math.random(0, 2) do
        local at = math.random(#word)
        word = word:sub(1, at - 1) .. ("aeo"):sub(math.random(3), math.random(3)) .. word:sub(at + math.random(0, 1))
      end
      return word
    end

    -- Few cities, so that the column is crowded.
    local function random_rows(count, words)
      local rows = {}
      for i = 1, count do
        rows[i] = {
          math.random(12) > 1 and misspelt(words[math.random(#words)]) or nil,
          math.random(8) > 1 and ({ "london", "londen", "paris" })[math.random(3)] or nil,
          k = math.random(20) > 1 and math.random(2) or nil,
        }
      end
      return rows,
        support.lines(
          "i,n,c,k",
          count,
          function(i) return table.concat({ i, rows[i][1] or "", rows[i][2] or "", rows[i].k or "" }, ",") end
        )
    end

    -- The best of the candidates, its score, and the next best score.
    local function best_of(policy, row, rows, candidates)
      local best, top, second = nil, 0, 0
      for _, i in ipairs(candidates) do
        local other, sum, total = rows[i], 0, 0
        for c, weight in ipairs(policy.weights) do
          if row[c] or other[c] then total = total + weight end
          if row[c] and other[c] then sum = sum + weight * similarity(row[c], other[c]) end
        end
        local score = math.floor(sum / total * 1e9 + 0.5) / 1e9
        if score >= policy.threshold and (not policy.exact or row.k and row.k == other.k) then
          second = math.max(second, math.min(top, score))
          if score > top then
            best, top = i, score
          end
        end
      end
      return best, top, second
    end

    local function shown(score) return ("%.14g"):format(math.floor(score * 10000 + 0.5) / 10000) end

    local function check(script, columns, expected)
      for _, settings in ipairs { "threads = 1", "threads = 4, block_size = 256" } do
        local source = ('%s s:select { %s }:write_csv "-"; tw.run { %s }'):format(script, columns, settings)
        support.same_text(expected, folder:succeeds(source), source)
      end
    end

    for seed, policy in ipairs {
      { weights = { 1 }, threshold = 0.8 },
      { weights = { 1 }, threshold = 0.6, exact = true },
      { weights = { 70, 30 }, threshold = 0.8 },
      { weights = { 1, 1 }, threshold = 0.75, exact = true },
      { weights = { 1, 9 }, threshold = 0.9 },
      { weights = { 2, 1 }, threshold = 1 },
    } do
      local options = ("on = { %s }, weights = { %s }, threshold = %s, exact = %s"):format(
        policy.weights[2] and '"n", "c"' or '"n"',
        table.concat(policy.weights, ", "),
        policy.threshold,
        policy.exact and '"k"' or "nil"
      )

      it(options, function()
        math.randomseed(seed)
        local words, all, pivots, id_of, count = {}, {}, {}, {}, 0
        for i = 1, 60 do
          words[i] = ("."):rep(math.random(5, 11)):gsub(".", function() return string.char(math.random(97, 104)) end)
        end
        local rows, text = random_rows(150, words)
        local reference, reference_text = random_rows(500, words)
        for i in ipairs(reference) do
          all[i] = i
        end

        check(
          lookup(text, reference_text, ('{ %s, add = "r = i", unmatched = "keep" }'):format(options)),
          '"r", "Similarity", "Confidence"',
          support.lines("r,Similarity,Confidence", #rows, function(i)
            local best, top, second = best_of(policy, rows[i], reference, all)
            if not best then return ",," end
            return table.concat({ best, shown(top), shown(top == second and 0 or (top - second) / (1 - second)) }, ",")
          end)
        )

        -- A repeat goes where its first copy went, even if a better pivot has come since.
        local seen = {}
        check(
          group(reference_text, "{ " .. options .. " }"),
          '"GroupId", "Similarity", "n_Clean"',
          support.lines("GroupId,Similarity,n_Clean", #reference, function(i)
            local row = reference[i]
            local key =
              table.concat({ row[1] or "", policy.weights[2] and row[2] or "", policy.exact and row.k or "" }, ",")
            if seen[key] then return seen[key] end
            local pivot, score = best_of(policy, row, reference, pivots)
            if not pivot then
              count = count + 1
              pivot, score, pivots[#pivots + 1], id_of[i] = i, 1, i, count
            end
            local line = table.concat({ id_of[pivot], shown(score), reference[pivot][1] or "" }, ",")
            seen[key] = best_of(policy, row, reference, { i }) and line
            return line
          end)
        )
      end)
    end
  end)

  it("matches nothing with a blank value, as with NULL", function()
    local rows = 'tw.rows("N", { { "" }, { " " }, { "" } })'
    assert.equal("GroupId\n1\n2\n3\n", folder:csv(rows .. ':fuzzy_group({ on = "N" }):select "GroupId"'))
    folder:fails(("%s:fuzzy_lookup(%s, { on = 'N' }):discard(); tw.run()"):format(rows, rows), "unmatched")
  end)
end)
