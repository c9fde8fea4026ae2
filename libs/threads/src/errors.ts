// Cloning an error for another thread drops its class and its fields, so errors cross as data.
import {
  ConflictError,
  InputError,
  NotFoundError,
  TooLargeError,
  UnprocessableError,
} from '@forewarn/contracts';

/** An error arrives as the first of these that it is an instance of, so subclasses come first. */
const CLASSES = [
  ConflictError,
  NotFoundError,
  TooLargeError,
  UnprocessableError,
  InputError,
  RangeError,
  SyntaxError,
  TypeError,
  Error,
];

export interface PackedError {
  classIndex: number;
  name: string;
  message: string;
  stack: string | undefined;
  /** Its own fields, such as `code`. */
  fields: object;
  cause?: PackedError;
}

function canClone(value: unknown): boolean {
  try {
    structuredClone(value);
    return true;
  } catch {
    return false;
  }
}

export function packError(thrown: unknown): PackedError {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  const { name, message, stack, cause, ...fields } = error;
  return {
    classIndex: CLASSES.findIndex((Class) => error instanceof Class),
    name,
    message,
    stack,
    fields: Object.fromEntries(Object.entries(fields).filter(([, value]) => canClone(value))),
    cause: cause === undefined ? undefined : packError(cause),
  };
}

export function unpackError({ classIndex, message, fields, cause, ...rest }: PackedError): Error {
  const Class: new (message: string) => Error = CLASSES[classIndex]!;
  return Object.assign(new Class(message), fields, rest, cause && { cause: unpackError(cause) });
}
