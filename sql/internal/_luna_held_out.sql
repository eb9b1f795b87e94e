-- _luna_held_out: Internal. Whether a document belongs in the holdout. It depends on the text alone, so duplicates stay together.
CREATE MACRO _luna_held_out(normal) AS
${holdout} > 0 AND ('0x' || md5(normal)[:8])::UINTEGER < ${holdout}::DOUBLE * 4294967296;
