"""Count on a Spark cluster. Only this package imports pyspark, and only when a build asks for it."""
