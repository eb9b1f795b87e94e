-- summed: one row per distinct key, with the sum of its partial counts. Spark runs this.
SELECT ${keys}, sum(${value}) AS ${value}
FROM ${partial}
GROUP BY ${keys}
