-- clock: the time of day that a cell spells, or NULL.
try_strptime(
    regexp_replace(upper(${cell}), '\pZ?([AP])\.?M\.?$', ' \1M'),
    ['%H:%M', '%H:%M:%S', '%H:%M:%S.%n', '%I:%M %p', '%I:%M:%S %p']
)::TIME
