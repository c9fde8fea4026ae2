-- A checkpoint's identity ends with the version of its layout. Release b3e68f3 wrote version 1,
-- and ended the identity with this hash of its code.
UPDATE "Checkpoint"
SET identity = replace(identity, '/9a72026eda4868d0bcfae19bc159d10b0e50f637022dd8463a1819b20a8d2ee9', '/1');
