from tables import dim_date, pl, sales


def two_digits(number):
    return ("0" + number.cast(pl.String)).str.tail(2)


date = pl.col("OrderDate").dt
(
    sales.with_columns(DateText=date.year().cast(pl.String) + "-" + two_digits(date.month()) + "-" + two_digits(date.day()))
    .join(dim_date.cast({"Date": pl.String}), left_on="DateText", right_on="Date", how="left")
    .sink_csv("out/result.csv")
)
