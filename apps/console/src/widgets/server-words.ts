// The server words its messages for the command line too. The console keeps the cause, and the advice that holds here.

const COMMAND = String.raw`(?:"forewarn [^"]*"|(?<![\w"-])--[a-z][a-z-]+)`;
/** As in `Change that first, with "forewarn monitor set".` */
const WITH_COMMAND = new RegExp(
  String.raw`,? with ${COMMAND}(?:,? (?:or|and) ${COMMAND})*(?=\.?$)`,
);
const FOR_COMMAND_LINE = new RegExp(`${COMMAND}|\\bcurl\\b`);
const UUID = String.raw`([\da-f]{8})(?:-[\da-f]{4}){3}-[\da-f]{12}`;

function withoutCommands(line: string): string {
  const [cause = '', ...advice] = line
    .split(/(?<=\.) (?=[A-Z])/)
    .map((sentence) => sentence.replace(WITH_COMMAND, ''));
  return [cause, ...advice.filter((sentence) => !FOR_COMMAND_LINE.test(sentence))].join(' ');
}

/** An id is cut to the length at which pages show one. */
export const forConsole = (message: string): string =>
  message
    .split('\n')
    .map(withoutCommands)
    .join('\n')
    .replace(new RegExp(String.raw`\bno ([a-z ]+) ${UUID}`, 'g'), 'no such $1')
    .replace(new RegExp(UUID, 'g'), '$1');
