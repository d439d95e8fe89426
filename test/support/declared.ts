/** Holds every answer that a test gets to its route's declaration, from which the OpenAPI document is made. */
import { deepStrictEqual } from 'node:assert';
import { OPERATIONS_BY_TOPIC } from '../../domain/api/index.js';
import { PARAMETER, pathOf } from '../../domain/api/operation.js';

const OPERATIONS = Object.values(OPERATIONS_BY_TOPIC)
  .flatMap((operations) => Object.values(operations))
  .map((operation) => ({ operation, pattern: RegExp(`^${pathOf(operation).replace(PARAMETER, '[^/?]+')}(\\?|$)`) }));

export function operationAt(method: string, path: string) {
  const found = OPERATIONS.find(({ operation, pattern }) => operation.method === method && pattern.test(path));
  if (!found) throw new Error(`${method} ${path} is not declared in domain/api.`);
  return found.operation;
}

export function requireAsDeclared(method: string, path: string, status: number, body: unknown): void {
  const { answer, status: declared = 200 } = operationAt(method, path);
  const { data, error } = answer.safeParse(body);
  if (error) throw new Error(`${method} ${path} does not answer as domain/api declares: ${error.message}`);
  // Parsing drops the fields that are not declared.
  deepStrictEqual(structuredClone([status, body]), structuredClone([declared, data]));
}
