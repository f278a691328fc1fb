import { Option } from 'commander';
import { ROLES } from '../app/role-names.js';

export function commaSeparated(list: string): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
}

export function rolesOption(): Option {
  return new Option('--roles <a,b>', `some of ${ROLES.join(', ')} (default: all)`).argParser(commaSeparated);
}

export function modulesOption(): Option {
  return new Option('--modules <a,b>', 'only these modules (default: all)').argParser(commaSeparated);
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON');
}
