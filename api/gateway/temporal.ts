/**
 * Temporal has no authentication, and its task tokens can be made up. A daemon's requests are therefore never
 * forwarded: each is checked, and a new one is built from the few fields that an activity worker needs.
 */
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Http2ServerRequest, Http2ServerResponse } from 'node:http2';
import { type Client, isGrpcServiceError } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import proto from '@temporalio/proto';
import { z } from 'zod';
import { messageOf } from '../../domain/errors.js';
import { GATEWAY_NAMESPACE } from '../../domain/machines/gateway.js';
import { oneLine } from '../../domain/text.js';
import { machineQueue } from '../../domain/workflows.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';
import { StoreUnavailable } from '../../store/sql.js';
import type { Token } from '../../store/people/tokens.js';
import { bearerOf } from '../auth.js';
import { GrpcError, readMessage, respond, STATUS, timeoutOf } from './grpc.js';

const api = proto.temporal.api.workflowservice.v1;

const SERVICE = '/temporal.api.workflowservice.v1.WorkflowService/';
const SIGNATURE_BYTES = 32;

/** The Ticket's workflow reads this result, and would fail for ever on a result of another shape. */
const activityResult = z.array(z.string().max(100)).max(1000).optional();

type Method = (message: Buffer, machine: Token) => Promise<Uint8Array>;

function method<Request extends object, Response>(
  request: { decode(bytes: Uint8Array): Request },
  response: { encode(message: Response): { finish(): Uint8Array } },
  handle: (request: Request, machine: Token) => NoInfer<Response> | Promise<NoInfer<Response>>,
): Method {
  return async (message, machine) => {
    const decoded = request.decode(message);
    if ('namespace' in decoded && decoded.namespace !== GATEWAY_NAMESPACE) {
      throw new GrpcError(STATUS.denied, 'A machine may not use that namespace.');
    }
    return response.encode(await handle(decoded, machine)).finish();
  };
}

function methodsOn({ workflowService: upstream, options: { namespace } }: Client, secret: string): Map<string, Method> {
  const signature = (taskToken: Uint8Array, { id }: Token) =>
    createHmac('sha256', secret).update(id).update(taskToken).digest();

  /** Checks that the gateway gave the task to this very credential, and returns the fields that every answer has. */
  function ownTask({ taskToken: signed }: { taskToken: Uint8Array }, machine: Token) {
    const taskToken = signed.subarray(SIGNATURE_BYTES);
    if (
      taskToken.length === 0 ||
      !timingSafeEqual(signed.subarray(0, SIGNATURE_BYTES), signature(taskToken, machine))
    ) {
      throw new GrpcError(STATUS.denied, "That task is not this machine's.");
    }
    return { namespace, identity: machine.name, taskToken };
  }

  return new Map(
    Object.entries({
      GetSystemInfo: method(api.GetSystemInfoRequest, api.GetSystemInfoResponse, () => upstream.getSystemInfo({})),
      DescribeNamespace: method(api.DescribeNamespaceRequest, api.DescribeNamespaceResponse, () => ({
        namespaceInfo: { name: GATEWAY_NAMESPACE },
      })),
      RecordWorkerHeartbeat: method(api.RecordWorkerHeartbeatRequest, api.RecordWorkerHeartbeatResponse, () => ({})),
      ShutdownWorker: method(api.ShutdownWorkerRequest, api.ShutdownWorkerResponse, () => ({})),

      PollActivityTaskQueue: method(
        api.PollActivityTaskQueueRequest,
        api.PollActivityTaskQueueResponse,
        async ({ taskQueue }, machine) => {
          if (taskQueue?.name !== machineQueue(machine.name))
            throw new GrpcError(STATUS.denied, "That task queue is not this machine's.");
          // A daemon knows nothing of spaces, two of which may each have a machine of its name.
          const name = machineQueue(machine.name, machine.space!);
          const task = await upstream.pollActivityTaskQueue({ namespace, identity: machine.name, taskQueue: { name } });
          if (task.taskToken.length > 0)
            task.taskToken = Buffer.concat([signature(task.taskToken, machine), task.taskToken]);
          return task;
        },
      ),
      RecordActivityTaskHeartbeat: method(
        api.RecordActivityTaskHeartbeatRequest,
        api.RecordActivityTaskHeartbeatResponse,
        (request, machine) => upstream.recordActivityTaskHeartbeat(ownTask(request, machine)),
      ),
      RespondActivityTaskCompleted: method(
        api.RespondActivityTaskCompletedRequest,
        api.RespondActivityTaskCompletedResponse,
        (request, machine) => {
          const task = ownTask(request, machine);
          const [payload] = request.result?.payloads ?? [];
          const result = activityResult.parse(payload && defaultPayloadConverter.fromPayload(payload));
          return upstream.respondActivityTaskCompleted({
            ...task,
            result: { payloads: [defaultPayloadConverter.toPayload(result)] },
          });
        },
      ),
      RespondActivityTaskFailed: method(
        api.RespondActivityTaskFailedRequest,
        api.RespondActivityTaskFailedResponse,
        (request, machine) =>
          upstream.respondActivityTaskFailed({
            ...ownTask(request, machine),
            failure: { message: oneLine(request.failure?.message ?? '', 500), applicationFailureInfo: {} },
          }),
      ),
      RespondActivityTaskCanceled: method(
        api.RespondActivityTaskCanceledRequest,
        api.RespondActivityTaskCanceledResponse,
        (request, machine) => upstream.respondActivityTaskCanceled(ownTask(request, machine)),
      ),
    }),
  );
}

function asGrpcError(error: unknown): GrpcError {
  if (error instanceof GrpcError) return error;
  if (isGrpcServiceError(error)) {
    if (![STATUS.denied, STATUS.unauthenticated].includes(error.code)) return new GrpcError(error.code, error.details);
    // It is the server's login that has failed. The daemon must go on trying, and learn nothing about that login.
    log.warn({ problem: error.details }, "Temporal refuses the gateway's login; check TEMPORAL_API_KEY");
    return new GrpcError(STATUS.unavailable, 'The server cannot use Temporal.');
  }
  if (error instanceof StoreUnavailable) return new GrpcError(STATUS.unavailable, 'The database is not answering.');
  log.debug({ problem: messageOf(error) }, 'Could not read what a daemon sent');
  return new GrpcError(STATUS.invalid, 'The message could not be read.');
}

export function temporalGate({ read }: Database<'tokens'>, temporal: Client, secret: string) {
  const methods = methodsOn(temporal, secret);

  async function authenticate({ headers }: Http2ServerRequest): Promise<Token> {
    const machine = await read.tokens.findAnywhere(bearerOf(headers), 'machine');
    if (!machine) throw new GrpcError(STATUS.unauthenticated, "That is no machine's credential, or it was revoked.");
    return machine;
  }

  async function serve(request: Http2ServerRequest, signal: AbortSignal): Promise<Uint8Array> {
    const machine = await authenticate(request);
    const name = request.url.startsWith(SERVICE) ? request.url.slice(SERVICE.length) : '';
    const handle = methods.get(name);
    if (!handle) throw new GrpcError(STATUS.denied, 'A machine may only take and answer its own activity tasks.');
    const message = await readMessage(request);
    const answer = await temporal.withDeadline(Date.now() + timeoutOf(request), () =>
      temporal.withAbortSignal(signal, () => handle(message, machine)),
    );
    // A poll lasts a minute, in which its credential may have been revoked.
    if (name === 'PollActivityTaskQueue') await authenticate(request);
    return answer;
  }

  return async (request: Http2ServerRequest, response: Http2ServerResponse): Promise<void> => {
    // A poll whose daemon has gone must not take a task.
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    respond(response, await serve(request, gone.signal).catch(asGrpcError));
  };
}
