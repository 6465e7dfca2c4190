SET preserve_insertion_order = false;
COPY (SELECT s.*, d.Date_Key
      FROM (SELECT *, year(OrderDate)::VARCHAR || '-' || right('0' || month(OrderDate)::VARCHAR, 2) || '-'
                      || right('0' || day(OrderDate)::VARCHAR, 2) AS DateText FROM sales) s
      LEFT JOIN dim_date d ON s.DateText = d.Date::VARCHAR) TO 'out/result.csv';
