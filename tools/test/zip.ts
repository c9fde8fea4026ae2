import { crc32, deflateRawSync } from 'node:zlib';

/** Little-endian fields, each as [bytes, value]. */
const fields = (...pairs: number[][]): Buffer =>
  Buffer.concat(
    pairs.map(([bytes = 0, value = 0]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, bytes);
      return field;
    }),
  );

const DESCRIPTOR_FLAG = 8;

/**
 * A zip of these entries, which may be links or have a wrong checksum. Finder writes an entry's sizes
 * after its data, and Explorer gives it the attributes of MS-DOS.
 */
export function zip(
  entries: { path: string | Buffer; text?: string; link?: string; crc?: number }[],
  maker?: 'finder' | 'explorer',
): Buffer {
  let [body, index] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const { path, link, text = link ?? '', crc = crc32(text) } of entries) {
    const [name, data] = [Buffer.from(path), deflateRawSync(text)];
    const isStreamed = maker === 'finder';
    const start = fields([2, 20], [2, isStreamed ? DESCRIPTOR_FLAG : 0], [2, 8], [4, 0]);
    const sizes = fields([4, crc], [4, data.length], [4, Buffer.byteLength(text)]);
    const lengths = fields([2, name.length], [2, 0]);
    const isFolder = /[/\\]$/.test(String(path));
    const mode = link ? 0o120777 : isFolder ? 0o040755 : 0o100644;
    const [madeBy, attributes] =
      maker === 'explorer' ? [0x14, isFolder ? 0x10 : 0x20] : [0x314, mode * 2 ** 16];
    const place = fields([6, 0], [4, attributes], [4, body.length]);
    index = Buffer.concat([
      index,
      fields([4, 0x02014b50], [2, madeBy]),
      start,
      sizes,
      lengths,
      place,
      name,
    ]);
    const rest = isStreamed
      ? [Buffer.alloc(sizes.length), lengths, name, data, fields([4, 0x08074b50]), sizes]
      : [sizes, lengths, name, data];
    body = Buffer.concat([body, fields([4, 0x04034b50]), start, ...rest]);
  }
  const count = [2, entries.length];
  return Buffer.concat([
    body,
    index,
    fields([4, 0x06054b50], [4, 0], count, count, [4, index.length], [4, body.length], [2, 0]),
  ]);
}
