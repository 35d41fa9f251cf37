'use strict';
const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const { DebugClient } = require('@vscode/debugadapter-testsupport');

const source = { path: path.join(__dirname, 'garden.cpp') };
const lines = fs.readFileSync(source.path, 'utf8').split('\n');
const lineOf = (marker) => lines.findIndex((line) => line.endsWith('// ' + marker)) + 1;
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'dap'));
const program = path.join(folder, 'garden');
execFileSync('g++', ['-g', source.path, '-o', program]);
process.on('exit', () => fs.rmSync(folder, { recursive: true }));

// scenario runs body against a fresh adapter, which has been sent the request and has not yet been configured.
function scenario(name, request, body) {
  test(name, { timeout: 120000 }, async (t) => {
    const client = new DebugClient(process.env.DBG, 'dap', 'dbg');
    client.defaultTimeout = 60000;
    await client.start();
    let stopping;
    const disconnect = () => (stopping ??= client.stop());
    t.after(disconnect);
    const d = {
      disconnect,
      output: '',
      ask: async (command, args) => (await client.send(command, args)).body,
      // until sends a request, and returns the event that follows it.
      until: async (event, command, args = {}) =>
        (await Promise.all([client.waitForEvent(event), client.send(command, { threadId: d.threadId, ...args })]))[0].body,
      stop: async (command, args) => {
        const stop = await d.until('stopped', command, args);
        d.threadId = stop.threadId;
        d.frames = (await d.ask('stackTrace', { threadId: stop.threadId, levels: 3 })).stackFrames;
        return stop;
      },
      variables: async (of, page) => (await d.ask('variables', { variablesReference: of.variablesReference, ...page })).variables,
      evaluate: (expression, context = 'repl', frame = 0) => d.ask('evaluate', { expression, context, frameId: d.frames[frame].id }),
      breakAt: (...breakpoints) => d.ask('setBreakpoints', { source, breakpoints }),
    };
    client.on('output', (e) => (d.output += e.body.output));
    await client.initializeRequest();
    await d.until('initialized', ...(await request(t)));
    await body(d);
  });
}

const launch = (keys) => () => ['launch', { program, ...keys }];
const brief = (variables) => variables.map((v) => `${v.name}=${v.value}`).join(' ');

scenario('breakpoints, variables and steps', launch({ env: { UNIT: 'cm' }, initCommands: ['frobnicate', '?settings set target.expr-timeout 30'] }), async (d) => {
  const [set] = (await d.breakAt({ line: lineOf('WATER'), condition: 'litres == 3' })).breakpoints;
  assert.ok(set.verified);
  assert.deepEqual((await d.stop('configurationDone')).hitBreakpointIds, [set.id]);
  assert.deepEqual([d.frames[0].name, d.frames[0].line, d.frames[0].source.path], ['water', lineOf('WATER'), source.path]);

  const [locals, globals, registers] = (await d.ask('scopes', { frameId: d.frames[0].id })).scopes;
  const [plant, ...rest] = await d.variables(locals);
  assert.equal(brief(rest), 'litres=3 before=4');
  const members = await d.variables(plant);
  assert.match(brief(members), /^height=4 name=0x[0-9a-f]+ "fern"$/);
  assert.equal(members[0].evaluateName, 'plant->height');
  assert.match(brief(await d.variables(globals)), /watered=2/);
  assert.match(brief(await d.variables(registers)), /rip=0x/);
  assert.equal((await d.ask('setVariable', { variablesReference: plant.variablesReference, name: 'height', value: '50 * 2' })).value, '100');

  const rows = await d.evaluate('rows', 'watch', 1);
  assert.equal(rows.indexedVariables, 1000);
  assert.equal(brief(await d.variables(rows, { filter: 'indexed', start: 500, count: 2 })), '[500]=0 [501]=9');
  assert.equal((await d.evaluate('litres * 2', 'hover')).result, '6');
  await assert.rejects(d.evaluate('watered++', 'hover'));
  await assert.rejects(d.evaluate('litrse'), /did you mean 'litres'/);
  assert.match((await d.evaluate('bt')).result, /frame #1: .*main/);
  const { targets } = await d.ask('completions', { text: 'plant->he', column: 10, frameId: d.frames[0].id });
  assert.ok(targets.some((item) => item.label === 'height'));

  assert.equal((await d.stop('next')).reason, 'step');
  assert.equal(d.frames[0].line, lineOf('WATER') + 1);
  await assert.rejects(d.variables(locals), /earlier stop/);
  await d.stop('stepOut');
  await d.stop('evaluate', { expression: '`next', context: 'repl' });
  assert.equal(d.frames[0].name, 'main');
  assert.equal((await d.until('exited', 'continue')).exitCode, 5);
  assert.match(d.output, /height 112 cm\n/);
  assert.match(d.output, /'frobnicate' is not a valid command/);
  assert.doesNotMatch(d.output, /expr-timeout/);
});

scenario('hit counts, logpoints, data and exceptions', launch({}), async (d) => {
  await d.breakAt({ line: lineOf('CALL'), logMessage: 'day {day}' });
  await d.ask('setFunctionBreakpoints', { breakpoints: [{ name: 'water', hitCondition: '==2' }] });
  await d.ask('setExceptionBreakpoints', { filters: ['cpp_throw'] });
  await d.stop('configurationDone');
  assert.equal((await d.evaluate('litres')).result, '2');
  assert.match(d.output, /day 1\nday 2\n/);

  const { dataId } = await d.ask('dataBreakpointInfo', { name: 'watered', frameId: d.frames[0].id });
  await d.ask('setDataBreakpoints', { breakpoints: [{ dataId, condition: 'watered == 4' }] });
  assert.equal((await d.stop('continue')).reason, 'data breakpoint');
  await d.ask('setDataBreakpoints', { breakpoints: [] });

  assert.equal((await d.stop('continue')).reason, 'exception');
  const page = await d.ask('stackTrace', { threadId: d.threadId, startFrame: 51, levels: 2 });
  assert.deepEqual(page.stackFrames.map((f) => f.name), ['dig', 'main']);
});

scenario('a logpoint on every second hit, over a restart', launch({}), async (d) => {
  await d.breakAt({ line: lineOf('WATER'), logMessage: 'poured {litres}', hitCondition: '%2' }, { line: lineOf('CALL'), hitCondition: '==5' });
  await d.stop('configurationDone');
  await d.stop('restart');
  assert.deepEqual(d.output.match(/poured \d/g), ['poured 2', 'poured 4', 'poured 2', 'poured 4']);
});

scenario('instructions and memory', launch({ stopOnEntry: true }), async (d) => {
  assert.equal((await d.stop('configurationDone')).reason, 'entry');
  await d.breakAt({ line: lineOf('WATER') });
  await d.stop('continue');
  const pc = d.frames[0].instructionPointerReference;
  const { instructions } = await d.ask('disassemble', { memoryReference: pc, instructionOffset: -30, instructionCount: 33 });
  assert.deepEqual([instructions.length, instructions[30].address], [33, pc]);
  await d.ask('setInstructionBreakpoints', { breakpoints: [{ instructionReference: instructions[32].address }] });
  await d.stop('next', { granularity: 'instruction' });
  await d.stop('continue');
  assert.equal(d.frames[0].instructionPointerReference, instructions[32].address);

  const { memoryReference } = await d.evaluate('plant');
  await d.ask('writeMemory', { memoryReference, data: Buffer.from([8]).toString('base64') });
  assert.deepEqual([...Buffer.from((await d.ask('readMemory', { memoryReference, count: 2 })).data, 'base64')], [8, 0]);
  assert.equal((await d.ask('readMemory', { memoryReference: '0x0', count: 4 })).unreadableBytes, 4);
});

scenario('pause, cancel, and a breakpoint set while running', launch({ args: ['idle'] }), async (d) => {
  await d.until('output', 'configurationDone');
  assert.equal((await d.ask('threads')).threads.length, 1);
  assert.equal((await d.stop('pause')).reason, 'pause');
  const endless = assert.rejects(d.evaluate('for (;;) watered++;'), /cancelled/);
  await d.ask('cancel', { progressId: 'any' });
  await endless;
  await d.until('continued', 'evaluate', { expression: 'continue', context: 'repl' });
  await d.stop('setBreakpoints', { source, breakpoints: [{ line: lineOf('IDLE') }] });
  assert.equal(d.frames[0].line, lineOf('IDLE'));
});

let child;
scenario('attach and detach', async (t) => {
  child = spawn(program, ['idle']);
  t.after(() => child.kill());
  await once(child.stdout, 'data');
  return ['attach', { pid: child.pid }];
}, async (d) => {
  await d.breakAt({ line: lineOf('IDLE') });
  await d.stop('configurationDone');
  await d.evaluate('idle = false');
  const exited = once(child, 'exit');
  await d.disconnect();
  assert.equal((await exited)[0], 7);
});

scenario('a remote stub', () => ['attach', { program, remote: `| exec gdbserver --once - ${program} crash` }], async (d) => {
  assert.equal((await d.stop('configurationDone')).reason, 'exception');
  assert.equal((await d.ask('exceptionInfo', { threadId: d.threadId })).exceptionId, 'SIGABRT');
});

scenario('a core file', () => {
  const coreFile = path.join(folder, 'core');
  execFileSync('gdb', ['-nx', '-batch', '-ex', 'run crash', '-ex', `gcore ${coreFile}`, program], { stdio: 'ignore' });
  return ['attach', { program, coreFile }];
}, async (d) => {
  assert.match((await d.stop('configurationDone')).text, /SIGABRT/);
  assert.equal((await d.evaluate('idle')).result, 'true');
  await assert.rejects(d.ask('continue', { threadId: d.threadId }), /core file/);
});
